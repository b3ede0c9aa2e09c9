"""A decoder that advances one token at a time, with its keys and values cached."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.layers import Layer, attend
from pbdmt.networks.packing import Packed


class IncrementalDecoder:
    """Holds K hypotheses for each of B sentences; K may change from step to step."""

    def __init__(self, network: EncoderDecoder, source: Packed) -> None:
        self.network = network
        encoded = network.encode(source)
        self.source_visible = source.layout.keys  # [B, 1, 1, S]
        self.layers: list[Layer] = [m for m in network.decoder.layers if isinstance(m, Layer)]
        # One copy for each sentence, [B, H, S, d], whatever the beam.
        self.source = [
            layer.cross_attention.keys_and_values(encoded)
            for layer in self.layers
            if layer.cross_attention
        ]
        # For each layer [t, 2, B * K, H, d]: time comes first, so that a step appends a block.
        self.past: list[Tensor] = []
        self.parents: Tensor | None = None

    def select(self, parents: Tensor, sentences: Tensor | None = None) -> None:
        """Go on from these hypotheses (indices into B * K), and if given, only these sentences."""
        self.parents = parents
        if sentences is not None:
            self.source_visible = self.source_visible[sentences]
            self.source = [tuple(grid[sentences] for grid in pair) for pair in self.source]

    def _extended(self, number: int, new: Tensor) -> Tensor:
        """Layer `number`'s keys and values [t + 1, 2, B * K, H, d], reordered in the same copy."""
        if self.parents is None:
            self.past.append(new[None])
        else:
            past = self.past[number]
            grown = past.new_empty(len(past) + 1, *new.shape)
            torch.index_select(past, 2, self.parents, out=grown[:-1])
            grown[-1] = new
            self.past[number] = grown
        return self.past[number]

    def step(self, tokens: Tensor) -> Tensor:
        """Logits [B * K, V] of the token that follows `tokens` [B * K]."""
        decoder, heads = self.network.decoder, self.network.network.heads
        rows, size = len(tokens), len(self.source_visible)
        position = tokens.new_full((1,), len(self.past[0]) if self.past else 0)
        x = decoder.inputs(F.embedding(tokens, self.network.embedding("target")), position)
        for number, layer in enumerate(self.layers):
            own, cross = layer.self_attention, layer.cross_attention
            assert cross is not None
            qkv = own.qkv(own.enter(x)).view(rows, 3, heads, -1).transpose(0, 1)
            k, v = self._extended(number, qkv[1:]).permute(1, 2, 3, 0, 4)  # [B * K, H, t, d]
            mixed = F.scaled_dot_product_attention(qkv[0, :, :, None], k, v)
            x = own.leave(x, own.out(mixed.reshape(rows, -1)))
            # A sentence's hypotheses are K queries to the same source.
            q = cross.q(cross.enter(x)).view(size, rows // size, heads, -1).transpose(1, 2)
            k, v = self.source[number]
            mixed = attend(q, k, v, self.source_visible)
            x = cross.leave(x, cross.out(mixed.transpose(1, 2).reshape(rows, -1)))
            x = layer.feed_forward(x)
        return F.linear(decoder.output_norm(x), self.network.embedding("output"))
