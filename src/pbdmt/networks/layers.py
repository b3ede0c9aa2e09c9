"""Transformer layers over packed tokens. They compute what fairseq's do."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from pbdmt.networks.attention import Visible, attend, attend_packed, mask_of
from pbdmt.networks.dropout import dropout
from pbdmt.networks.packing import Layout
from pbdmt.networks.products import Linear
from pbdmt.study.recipes import Network


def linear(inputs: int, outputs: int, fused: int = 1, gain: float = 1.0) -> Linear:
    """`fused` projections in one matrix, each initialised as if it stood alone."""
    layer = Linear(inputs, outputs * fused)
    bound = gain * math.sqrt(6 / (inputs + outputs))
    nn.init.uniform_(layer.weight, -bound, bound)
    nn.init.zeros_(layer.bias)
    return layer


def embedding_table(rows: int, width: int) -> nn.Parameter:
    return nn.Parameter(torch.randn(rows, width) * width**-0.5)


def sinusoids(count: int, width: int) -> Tensor:
    """fairseq's table: all sines, then all cosines, and the first token at position 2."""
    half = width // 2
    frequencies = torch.exp(torch.arange(half) * -(math.log(10000) / max(1, half - 1)))
    angles = torch.arange(2, count + 2)[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1)


@dataclass(frozen=True)
class Encoded:
    """A stack's states for a batch."""

    output: Tensor  # [N, D], after the final norm
    layers: list[Tensor]  # each layer's output [N, D], before any final norm
    layout: Layout


class Block(nn.Module):
    """The residual connection, norm and dropout around a sub-layer."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.norm = nn.LayerNorm(network.width)

    def enter(self, x: Tensor) -> Tensor:
        return self.norm(x) if self.network.norm == "pre" else x

    def leave(self, x: Tensor, update: Tensor) -> Tensor:
        x = x + dropout(update, self.network.dropout, self.training)
        return x if self.network.norm == "pre" else self.norm(x)


class Attention(Block):
    packed = False
    """Attend over the tokens as they lie, in 16-bit passes without a mask of their own."""

    def takes_packed(self, projected: Tensor) -> bool:
        return self.packed and projected.dtype.itemsize == 2

    def as_heads(self, projected: Tensor, parts: int) -> tuple[Tensor, ...]:
        """[N, parts * D] to `parts` of [N, H, d]."""
        return torch.unflatten(projected, 1, (parts, self.network.heads, -1)).unbind(1)

    @property
    def attention_dropout(self) -> float:
        return self.network.attention_dropout if self.training else 0.0


class SelfAttention(Attention):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.qkv = linear(network.width, network.width, fused=3, gain=2**-0.5)
        self.out = linear(network.width, network.width)

    def forward(self, x: Tensor, layout: Layout, visible: Visible) -> Tensor:
        qkv, rate = self.qkv(self.enter(x)), self.attention_dropout
        if self.takes_packed(qkv) and isinstance(visible, str):
            q, k, v = self.as_heads(qkv, 3)
            mixed = attend_packed(q, k, v, layout, layout, visible == "earlier", rate)
        else:
            q, k, v = layout.split_heads(qkv, 3, self.network.heads)
            mixed = layout.merge_heads(attend(q, k, v, mask_of(visible, layout), rate))
        return self.leave(x, self.out(mixed))


class CrossAttention(Attention):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.q = linear(network.width, network.width, gain=2**-0.5)
        self.kv = linear(network.width, network.width, fused=2, gain=2**-0.5)
        self.out = linear(network.width, network.width)

    def keys_and_values(self, source: Encoded) -> tuple[Tensor, ...]:
        return source.layout.split_heads(self.kv(source.output), 2, self.network.heads)

    def forward(self, x: Tensor, layout: Layout, source: Encoded) -> Tensor:
        queries, rate = self.q(self.enter(x)), self.attention_dropout
        if self.takes_packed(queries):
            (q,) = self.as_heads(queries, 1)
            k, v = self.as_heads(self.kv(source.output), 2)
            mixed = attend_packed(q, k, v, layout, source.layout, False, rate)
        else:
            (q,) = layout.split_heads(queries, 1, self.network.heads)
            k, v = self.keys_and_values(source)
            mixed = layout.merge_heads(attend(q, k, v, source.layout.keys, rate))
        return self.leave(x, self.out(mixed))


class FeedForward(Block):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        # fairseq keeps torch's default initialisation here, which is smaller than Xavier's.
        self.up = Linear(network.width, network.feed_forward)
        self.down = Linear(network.feed_forward, network.width)

    def forward(self, x: Tensor) -> Tensor:
        inner = self.up(self.enter(x))
        inner = inner.relu_() if self.network.activation == "relu" else F.gelu(inner)
        inner = dropout(inner, self.network.activation_dropout, self.training)
        return self.leave(x, self.down(inner))


class Adapter(nn.Module):
    """h + W_up ReLU(W_down LN(h)), after Bapna and Firat (2019). At first it changes nothing."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.down, self.up = linear(width, inner), linear(inner, width, gain=0)

    def forward(self, x: Tensor) -> Tensor:
        update: Tensor = self.up(self.down(self.norm(x)).relu_())
        return x + update


class Layer(nn.Module):
    def __init__(self, network: Network, reads_source: bool) -> None:
        super().__init__()
        self.self_attention = SelfAttention(network)
        self.cross_attention = CrossAttention(network) if reads_source else None
        self.feed_forward = FeedForward(network)
        self.adapter = Adapter(network.width, network.adapters) if network.adapters else None

    def forward(
        self, x: Tensor, layout: Layout, visible: Visible, source: Encoded | None
    ) -> Tensor:
        x = self.self_attention(x, layout, visible)
        if self.cross_attention is not None:
            x = self.cross_attention(x, layout, source)
        return self.finish(x)

    def finish(self, x: Tensor) -> Tensor:
        """What follows attention, and takes each token alone."""
        x = self.feed_forward.forward(x)
        return x if self.adapter is None else self.adapter.forward(x)


class Stack(nn.Module):
    """Positions, layers and norms. Token embeddings belong to the network, which ties them."""

    positions: Tensor
    recompute = False
    """Keep only each layer's input for the backward pass, and run the layer again then."""

    def __init__(
        self, network: Network, layers: int, reads_source: bool = False, stretch: int = 1
    ) -> None:
        """It takes `stretch` times the network's positions."""
        super().__init__()
        self.network = network
        self.scale = network.width**0.5 if network.scale_embedding else 1.0
        if network.positions == "learned":
            self.positions = embedding_table(stretch * network.max_positions, network.width)
        else:
            table = sinusoids(stretch * network.max_positions, network.width)
            self.register_buffer("positions", table, persistent=False)
        self.input_norm = nn.LayerNorm(network.width) if network.embedding_norm else nn.Identity()
        self.layers = nn.ModuleList(Layer(network, reads_source) for _ in range(layers))
        self.output_norm = nn.LayerNorm(network.width) if network.norm == "pre" else nn.Identity()

    def inputs(self, embedded: Tensor, positions: Tensor) -> Tensor:
        """The first layer's input, from token embeddings [N, D] and position ids [N]."""
        x = self.input_norm(F.embedding(positions, self.positions).add(embedded, alpha=self.scale))
        return dropout(x, self.network.dropout, self.training)

    def forward(
        self, x: Tensor, layout: Layout, visible: Visible, source: Encoded | None = None
    ) -> Encoded:
        layers = []
        for layer in self.layers:
            if self.recompute and self.training:
                x = checkpoint(layer, x, layout, visible, source, use_reentrant=False)
            else:
                x = layer(x, layout, visible, source)
            layers.append(x)
        return Encoded(self.output_norm(x), layers, layout)
