"""A decoder that advances one token at a time, with its keys and values cached.

The cache is never reordered. Each step appends its keys and values, and a hypothesis is a list of
the rows that its own tokens wrote.

B counts sentences, N their hypotheses, K the most of one sentence, H heads and t the steps so far.
d is a head's width.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.decoding.beam import BLOCK
from pbdmt.decoding.hypothesis import Beams
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.layers import CrossAttention, Encoded, Layer
from pbdmt.networks.packing import Packed
from pbdmt.networks.products import padded, product, takes_onednn

CACHE_GROWTH = 3
"""A full cache moves to one that is this many times as large as it needs."""
VECTOR = 16
"""So many numbers in fp32 fill a CPU's widest register."""


class _KeyValueCache:
    """The keys and values of one layer's self-attention, with a row for each token and head."""

    def __init__(self, like: Tensor, head_width: int) -> None:
        self._keys_and_values = like.new_empty(2, 0, head_width)  # [2, capacity, d]
        self._used = 0

    def append(self, new: Tensor) -> None:
        """Add one step's keys and values [2, N, H, d]."""
        _, hypotheses, heads, head_width = new.shape
        end = self._used + hypotheses * heads
        if end > self._keys_and_values.shape[1]:
            grown = new.new_empty(2, CACHE_GROWTH * end, head_width)
            grown[:, : self._used] = self._keys_and_values[:, : self._used]
            self._keys_and_values = grown
        self._keys_and_values[:, self._used : end].view(new.shape).copy_(new)
        self._used = end

    def attend(self, q: Tensor, rows: Tensor) -> Tensor:
        """Let each of n queries [n, d] attend to its own `rows` [t, n] of the cache."""
        keys, values = self._keys_and_values
        head_width = q.shape[1]
        # A product with this vector sums and scales in one pass.
        scale = q.new_full((head_width,), head_width**-0.5)
        scores = F.embedding(rows, keys).mul_(q) @ scale  # [t, n]
        weights = scores.softmax(0)
        # This takes each query's weighted sum without first gathering its values.
        return F.embedding_bag(rows.T, values, mode="sum", per_sample_weights=weights.T)


class _Source:
    """What one layer attends to of the source. A sentence's hypotheses all share it.

    S is padded to whole vectors of a CPU, on which a softmax is several times as fast.
    """

    def __init__(self, attention: CrossAttention, source: Encoded) -> None:
        keys, values = attention.keys_and_values(source)  # [B, H, S, d]
        _, heads, positions, head_width = keys.shape
        spare = -positions % VECTOR
        self._keys = F.pad(keys.mT * head_width**-0.5, (0, spare)).contiguous()  # [B, H, d, S]
        self._values = F.pad(values, (0, 0, 0, spare))
        is_real = F.pad(source.layout.keys, (0, spare)).repeat(1, heads, 1, 1)
        self._bias = torch.where(is_real, 0, -math.inf).to(keys.dtype)  # [B, H, 1, S]

    def keep(self, sentences: Tensor) -> None:
        self._keys = self._keys.index_select(0, sentences)
        self._values = self._values.index_select(0, sentences)
        self._bias = self._bias.index_select(0, sentences)

    def attend(self, q: Tensor) -> Tensor:
        """Let the queries [B * H, K, d] attend."""
        scores = torch.baddbmm(self._bias.flatten(0, 1), q, self._keys.flatten(0, 1))
        return scores.softmax(2).bmm(self._values.flatten(0, 1))


class _Places(NamedTuple):
    """Where a step finds things. All layers share it."""

    cache_rows: Tensor
    """Of each hypothesis's tokens. [t, N * H]"""
    to_grid: Tensor
    """The heads [N * H] that fill the grid of queries. [B * H, K]"""
    from_grid: Tensor
    """The way back. [N * H]"""


class _CachedLayer:
    """A decoder's layer, with what it remembers of the source and of earlier steps."""

    def __init__(self, layer: Layer, source: Encoded) -> None:
        assert layer.cross_attention is not None
        self._layer = layer
        self._self_attention = layer.self_attention
        self._cross_attention = layer.cross_attention
        self.source = _Source(layer.cross_attention, source)
        self._head_width = source.output.shape[1] // layer.self_attention.heads
        self._cache = _KeyValueCache(source.output, self._head_width)

    def step(self, x: Tensor, places: _Places) -> Tensor:
        """Return the layer's output [N, D] for each hypothesis's newest token."""
        x = self._attend_to_prefix(x, places.cache_rows)
        x = self._attend_to_source(x, places)
        return self._layer.position_wise(x)

    def _attend_to_prefix(self, x: Tensor, cache_rows: Tensor) -> Tensor:
        attention = self._self_attention
        qkv = attention.qkv(attention.pre_norm(x))
        qkv = qkv.view(len(x), 3, attention.heads, -1).transpose(0, 1)  # [3, N, H, d]
        self._cache.append(qkv[1:])
        attended = self._cache.attend(qkv[0].flatten(0, 1), cache_rows)
        return attention.add_residual(x, attention.out(attended.view(x.shape)))

    def _attend_to_source(self, x: Tensor, places: _Places) -> Tensor:
        attention = self._cross_attention
        q = attention.q(attention.pre_norm(x)).reshape(-1, self._head_width)  # [N * H, d]
        attended = self.source.attend(F.embedding(places.to_grid, q))
        attended = attended.flatten(0, 1).index_select(0, places.from_grid)
        return attention.add_residual(x, attention.out(attended.view(x.shape)))


class IncrementalDecoder:
    """Holds the hypotheses of a batch, and at first one for each sentence."""

    def __init__(self, network: EncoderDecoder, source: Packed, tag: int | None = None) -> None:
        """`tag` names the target's language. It is no part of an output, nor of its score."""
        encoded = network.encode(source)
        self._network = network
        self._tag = tag
        self._decoder = network.decoder
        self._layers = [
            _CachedLayer(layer, encoded)
            for layer in network.decoder.layers
            if isinstance(layer, Layer)
        ]
        self._heads = network.network.heads
        self._input_embedding = network.embedding("target")  # [V, D]
        output = network.embedding("output")
        self._entries = len(output)
        self._output_projection = F.pad(output.T, (0, -len(output) % BLOCK)).contiguous()  # [D, V]
        sentences = len(source.layout.lengths)
        self._beams = Beams.one_each(sentences, output.device)
        # Where each hypothesis's tokens lie in every layer's cache. [t, N, H]
        self._cache_rows = source.tokens.new_empty(0, sentences, self._heads)
        self._cache_size = 0

    def select(self, parents: Tensor, beams: Beams, sentences: Tensor | None) -> None:
        """Go on from these hypotheses, and if given, with only these sentences."""
        self._cache_rows = self._cache_rows.index_select(1, parents)
        self._beams = beams
        if sentences is not None:
            for layer in self._layers:
                layer.source.keep(sentences)

    def start(self) -> Tensor:
        """Return the log-probabilities [B, V] of an output's first token."""
        tokens = torch.full_like(self._beams.places, EOS)  # fairseq's first input
        if self._tag is not None:
            if self._network.network.tags != "last":  # mBART's tag takes the end mark's place
                self._advance(tokens)
            tokens.fill_(self._tag)
        return self.step(tokens)

    def step(self, tokens: Tensor) -> Tensor:
        """Return the log-probabilities [N, V] of the token after `tokens` [N], in fp32 at least."""
        h = self._network.readout(self._decoder.output_norm(self._advance(tokens)))
        if takes_onednn(h, self._entries, h.dtype):
            h = padded(h, h.dtype)
        logits = product(h, self._output_projection)[: len(tokens)]
        logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
        logits[:, self._entries :] = -math.inf
        return torch.log_softmax(logits, 1, out=logits)

    def _advance(self, tokens: Tensor) -> Tensor:
        """Return the last layer's states [N, D] for these tokens, which join the cache."""
        position = tokens.new_full((1,), len(self._cache_rows))
        embedded = F.embedding(tokens, self._input_embedding)
        if self._network.network.fixed_start and len(self._cache_rows) == 0:
            embedded = self._network.start.expand_as(embedded)
        places = self._next_places()
        x = self._decoder.inputs(embedded, position)
        for layer in self._layers:
            x = layer.step(x, places)
        return x

    def _next_places(self) -> _Places:
        """Give each hypothesis the rows of the cache that this step is about to append."""
        rows, places = self._beams.rows, self._beams.places  # [B, K] and [N]
        beam = rows.shape[1]
        start = self._cache_size
        self._cache_size += len(places) * self._heads
        new_rows = torch.arange(start, self._cache_size, device=rows.device)
        self._cache_rows = torch.cat([self._cache_rows, new_rows.view(1, -1, self._heads)])

        heads = torch.arange(self._heads, device=rows.device)
        to_grid = rows[:, None] * self._heads + heads[:, None]  # [B, H, K]
        sentence, place = places[:, None] // beam, places[:, None] % beam
        from_grid = (sentence * self._heads + heads) * beam + place  # [N, H]
        return _Places(self._cache_rows.flatten(1), to_grid.flatten(0, 1), from_grid.flatten())


class EnsembleDecoder:
    """Decoders that advance together. Their probabilities are averaged, as in fairseq."""

    def __init__(self, members: Sequence[IncrementalDecoder]) -> None:
        self._members = members

    def select(self, parents: Tensor, beams: Beams, sentences: Tensor | None) -> None:
        for member in self._members:
            member.select(parents, beams, sentences)

    def start(self) -> Tensor:
        return self._mean([member.start() for member in self._members])

    def step(self, tokens: Tensor) -> Tensor:
        return self._mean([member.step(tokens) for member in self._members])

    @staticmethod
    def _mean(log_ps: list[Tensor]) -> Tensor:
        return torch.stack(log_ps).logsumexp(0).sub_(math.log(len(log_ps)))
