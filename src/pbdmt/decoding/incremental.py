"""A decoder that advances one token at a time, with its keys and values cached.

The cache is never reordered. Each step appends its keys and values, and a hypothesis is a list of
the rows that its own tokens wrote.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.layers import Layer
from pbdmt.networks.packing import Packed
from pbdmt.networks.products import padded, product, takes_onednn


class _Cache:
    """One layer's keys and values, a row for each token and head."""

    def __init__(self, like: Tensor, head_width: int) -> None:
        self.stored, self.used = like.new_empty(2, 0, head_width), 0

    def append(self, new: Tensor) -> None:
        """`new` is [2, hypotheses, H, d]."""
        end = self.used + new.shape[1] * new.shape[2]
        if end > self.stored.shape[1]:
            grown = new.new_empty(2, 3 * end, new.shape[3])
            grown[:, : self.used] = self.stored[:, : self.used]
            self.stored = grown
        self.stored[:, self.used : end].view(new.shape).copy_(new)
        self.used = end

    def attend(self, q: Tensor, rows: Tensor) -> Tensor:
        """Each query [n, d] attends to its own `rows` [t, n]."""
        keys, values = self.stored
        scale = q.new_full(q.shape[1:], q.shape[1] ** -0.5)
        weights = (F.embedding(rows, keys).mul_(q) @ scale).softmax(0)  # [t, n]
        return F.embedding_bag(rows.T, values, mode="sum", per_sample_weights=weights.T)


class IncrementalDecoder:
    """Holds K hypotheses for each of B sentences; K may change from step to step."""

    def __init__(self, network: EncoderDecoder, source: Packed) -> None:
        self.network, self.heads = network, network.network.heads
        encoded = network.encode(source)
        self.layers = [layer for layer in network.decoder.layers if isinstance(layer, Layer)]
        # One copy for each sentence, [B, H, S, d], whatever the beam.
        self.source = [
            layer.cross_attention.keys_and_values(encoded)
            for layer in self.layers
            if layer.cross_attention
        ]
        self.source_visible = source.layout.keys  # [B, 1, 1, S]
        self.caches = [
            _Cache(encoded.output, network.network.width // self.heads) for _ in self.layers
        ]
        self.rows = source.tokens.new_empty(
            0, len(self.source_visible), self.heads
        )  # [t, B * K, H]
        self.output = network.embedding("output").T.contiguous()

    def select(self, parents: Tensor, sentences: Tensor | None = None) -> None:
        """Go on from these hypotheses (indices into B * K), and if given, only these sentences."""
        self.rows = self.rows.index_select(1, parents)
        if sentences is not None:
            self.source_visible = self.source_visible[sentences]
            self.source = [
                tuple(grid.index_select(0, sentences) for grid in pair) for pair in self.source
            ]

    def step(self, tokens: Tensor) -> Tensor:
        """Logits [B * K, V] of the token that follows `tokens` [B * K]."""
        decoder, count, heads = self.network.decoder, len(tokens), self.heads
        position = tokens.new_full((1,), len(self.rows))
        x = decoder.inputs(F.embedding(tokens, self.network.embedding("target")), position)
        new_rows = self.caches[0].used + torch.arange(count * heads, device=tokens.device)
        self.rows = torch.cat([self.rows, new_rows.view(1, count, heads)])
        for layer, cache, (k, v) in zip(self.layers, self.caches, self.source, strict=True):
            own, cross = layer.self_attention, layer.cross_attention
            assert cross is not None
            qkv = own.qkv(own.enter(x)).view(count, 3, heads, -1).transpose(0, 1)
            cache.append(qkv[1:])
            mixed = cache.attend(qkv[0].flatten(0, 1), self.rows.flatten(1))
            x = own.leave(x, own.out(mixed.view(count, -1)))
            # A sentence's hypotheses are K queries to the same source.
            q = cross.q(cross.enter(x)).view(len(k), count // len(k), heads, -1).transpose(1, 2)
            mixed = F.scaled_dot_product_attention(q, k, v, self.source_visible)
            x = cross.leave(x, cross.out(mixed.transpose(1, 2).reshape(count, -1)))
            x = layer.finish(x)
        h = decoder.output_norm(x)
        if takes_onednn(h, self.output.shape[1], h.dtype):
            h = padded(h, h.dtype)
        return product(h, self.output)[:count]
