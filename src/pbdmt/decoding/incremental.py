"""A decoder that advances one token at a time, with its keys and values cached.

The cache is never reordered. Each step appends its keys and values, and a hypothesis is a list of
the rows that its own tokens wrote.

B counts sentences, K the hypotheses of each, H heads and t the steps so far. d is a head's width.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.networks.attention import attend
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.layers import Encoded, Layer
from pbdmt.networks.packing import Packed
from pbdmt.networks.products import padded, product, takes_onednn

CACHE_GROWTH = 3
"""A full cache moves to one that is this many times as large as it needs."""


class _KeyValueCache:
    """The keys and values of one layer's self-attention, with a row for each token and head."""

    def __init__(self, like: Tensor, head_width: int) -> None:
        self._keys_and_values = like.new_empty(2, 0, head_width)  # [2, capacity, d]
        self._used = 0

    def append(self, new: Tensor) -> None:
        """Add one step's keys and values [2, B * K, H, d]."""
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


class _CachedLayer:
    """A decoder's layer, with what it remembers of the source and of earlier steps."""

    def __init__(self, layer: Layer, source: Encoded) -> None:
        assert layer.cross_attention is not None
        self._layer = layer
        self._self_attention = layer.self_attention
        self._cross_attention = layer.cross_attention
        # They are [B, H, S, d], since a sentence's hypotheses all share them.
        self._source_keys, self._source_values = layer.cross_attention.keys_and_values(source)
        self._cache = _KeyValueCache(source.output, head_width=self._source_keys.shape[-1])

    def keep_sentences(self, sentences: Tensor) -> None:
        self._source_keys = self._source_keys.index_select(0, sentences)
        self._source_values = self._source_values.index_select(0, sentences)

    def step(self, x: Tensor, cache_rows: Tensor, source_mask: Tensor) -> Tensor:
        """Return the layer's output [B * K, D] for each hypothesis's newest token."""
        x = self._attend_to_prefix(x, cache_rows)
        x = self._attend_to_source(x, source_mask)
        return self._layer.position_wise(x)

    def _attend_to_prefix(self, x: Tensor, cache_rows: Tensor) -> Tensor:
        attention = self._self_attention
        qkv = attention.qkv(attention.pre_norm(x))
        qkv = qkv.view(len(x), 3, attention.heads, -1).transpose(0, 1)  # [3, B * K, H, d]
        self._cache.append(qkv[1:])
        attended = self._cache.attend(qkv[0].flatten(0, 1), cache_rows.flatten(1))
        return attention.add_residual(x, attention.out(attended.view(x.shape)))

    def _attend_to_source(self, x: Tensor, source_mask: Tensor) -> Tensor:
        attention = self._cross_attention
        sentences, heads, _, head_width = self._source_keys.shape
        # A sentence's hypotheses are K queries to the same source.
        q = attention.q(attention.pre_norm(x))
        q = q.view(sentences, -1, heads, head_width).transpose(1, 2)  # [B, H, K, d]
        attended = attend(q, self._source_keys, self._source_values, source_mask)
        attended = attended.transpose(1, 2).reshape(x.shape)
        return attention.add_residual(x, attention.out(attended))


class IncrementalDecoder:
    """Holds K hypotheses for each of B sentences. K may change from step to step."""

    def __init__(self, network: EncoderDecoder, source: Packed) -> None:
        encoded = network.encode(source)
        self._network = network
        self._decoder = network.decoder
        self._layers = [
            _CachedLayer(layer, encoded)
            for layer in network.decoder.layers
            if isinstance(layer, Layer)
        ]
        self._heads = network.network.heads
        self._input_embedding = network.embedding("target")  # [V, D]
        self._output_projection = network.embedding("output").T.contiguous()  # [D, V]
        self._source_mask = source.layout.keys  # [B, 1, 1, S]
        # Where each hypothesis's tokens lie in every layer's cache. [t, B * K, H]
        self._cache_rows = source.tokens.new_empty(0, len(self._source_mask), self._heads)
        self._cache_size = 0

    def select(self, parents: Tensor, sentences: Tensor | None = None) -> None:
        """Go on from these hypotheses (indices into B * K), and if given, only these sentences."""
        self._cache_rows = self._cache_rows.index_select(1, parents)
        if sentences is not None:
            self._source_mask = self._source_mask[sentences]
            for layer in self._layers:
                layer.keep_sentences(sentences)

    def step(self, tokens: Tensor) -> Tensor:
        """Return the logits [B * K, V] of the token that follows `tokens` [B * K]."""
        position = tokens.new_full((1,), len(self._cache_rows))
        embedded = F.embedding(tokens, self._input_embedding)
        if self._network.network.fixed_start and len(self._cache_rows) == 0:
            embedded = self._network.start.expand_as(embedded)
        self._assign_cache_rows(len(tokens))
        x = self._decoder.inputs(embedded, position)
        for layer in self._layers:
            x = layer.step(x, self._cache_rows, self._source_mask)
        return self._logits(self._network.readout(self._decoder.output_norm(x)))

    def _assign_cache_rows(self, hypotheses: int) -> None:
        """Give each hypothesis the rows that this step is about to append."""
        start = self._cache_size
        self._cache_size += hypotheses * self._heads
        new_rows = torch.arange(start, self._cache_size, device=self._cache_rows.device)
        self._cache_rows = torch.cat([self._cache_rows, new_rows.view(1, hypotheses, self._heads)])

    def _logits(self, h: Tensor) -> Tensor:
        hypotheses = len(h)
        if takes_onednn(h, self._output_projection.shape[1], h.dtype):
            h = padded(h, h.dtype)
        return product(h, self._output_projection)[:hypotheses]
