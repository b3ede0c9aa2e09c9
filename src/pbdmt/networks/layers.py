"""Transformer layers over packed tokens. They compute what fairseq's do.

States are [N, D]: a row of width D for each token of the batch. See `packing.py`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from pbdmt.networks.attention import Visible, attend, attend_packed, attention_mask
from pbdmt.networks.dropout import dropout
from pbdmt.networks.packing import Layout
from pbdmt.networks.products import Linear, with_spare_rows
from pbdmt.study.model_settings import Network

QKV_GAIN = 2**-0.5
"""fairseq scales the first weights of queries, keys and values by this."""
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu_,
    "gelu": F.gelu,
    "swish": F.silu,
}


def linear(inputs: int, outputs: int, fused: int = 1, gain: float = 1.0) -> Linear:
    """Make `fused` projections in one matrix, each with Xavier's weights as if it stood alone."""
    layer = Linear(inputs, outputs * fused)
    bound = gain * math.sqrt(6 / (inputs + outputs))
    nn.init.uniform_(layer.weight, -bound, bound)
    nn.init.zeros_(layer.bias)
    return layer


def embedding_table(rows: int, width: int) -> nn.Parameter:
    """Make random embeddings whose length is about 1."""
    return nn.Parameter(torch.randn(rows, width) * width**-0.5)


def sinusoids(count: int, width: int) -> Tensor:
    """Make fairseq's table of positions [count, width]: all the sines, and then all the cosines."""
    first_position = 2  # fairseq counts on from the id of its padding token
    half = width // 2
    frequencies = torch.exp(torch.arange(half) * -(math.log(10000) / max(1, half - 1)))
    angles = torch.arange(first_position, first_position + count)[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def marian_sinusoids(count: int, width: int) -> Tensor:
    """Make Marian's table, whose positions start at 0, and whose frequencies are the paper's."""
    frequencies = 10000 ** -(torch.arange(0, width, 2, dtype=torch.float64) / width)
    angles = torch.arange(count)[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1).float()


@dataclass(frozen=True)
class Encoded:
    """The states that an encoder or a decoder computed for a batch."""

    output: Tensor  # [N, D], after the final norm
    layers: list[Tensor]  # each layer's output [N, D], before any final norm
    layout: Layout


class Sublayer(nn.Module):
    """The residual connection, norm and dropout around attention or a feed-forward network f.

    With pre-norm that is x + dropout(f(LN(x))), and with post-norm LN(x + dropout(f(x))).
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(network.width)
        self.is_pre_norm = network.norm == "pre"
        self.dropout_rate = network.dropout

    def pre_norm(self, x: Tensor) -> Tensor:
        """Return the input of f."""
        return self.norm(x) if self.is_pre_norm else x

    def add_residual(self, x: Tensor, update: Tensor) -> Tensor:
        """Return the sublayer's output, given its input x and the output of f."""
        x = x + dropout(update, self.dropout_rate, self.training)
        return x if self.is_pre_norm else self.norm(x)


class Attention(Sublayer):
    """What self-attention and cross-attention share."""

    packed = False
    """Whether to attend with no padded grid where that is possible. It is a GPU's fast path."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.heads = network.heads
        self._head_width = network.width // network.heads
        self._attention_dropout = network.attention_dropout

    @property
    def attention_dropout(self) -> float:
        return self._attention_dropout if self.training else 0.0

    def takes_packed(self, projected: Tensor) -> bool:
        """The kernel for packed tokens needs 16 bits, and heads of 8, 16, ... 256 numbers."""
        fits_kernel = self._head_width % 8 == 0 and self._head_width <= 256
        return self.packed and projected.dtype.itemsize == 2 and fits_kernel

    def packed_heads(self, projected: Tensor, parts: int) -> tuple[Tensor, ...]:
        """Split fused projections [N, parts * H * d] into `parts` tensors [N, H, d]."""
        return torch.unflatten(projected, 1, (parts, self.heads, -1)).unbind(1)


class SelfAttention(Attention):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.qkv = linear(network.width, network.width, fused=3, gain=QKV_GAIN)
        self.out = linear(network.width, network.width)

    def forward(self, x: Tensor, layout: Layout, visible: Visible) -> Tensor:
        qkv = self.qkv(self.pre_norm(x))  # [N, 3 D]
        has_own_mask = isinstance(visible, Tensor)
        if self.takes_packed(qkv) and not has_own_mask:
            q, k, v = self.packed_heads(qkv, parts=3)
            causal = visible == "earlier"
            attended = attend_packed(q, k, v, layout, layout, causal, self.attention_dropout)
        else:
            q, k, v = layout.split_heads(qkv, parts=3, heads=self.heads)  # [B, H, T, d] each
            mask = attention_mask(visible, layout)
            attended = layout.merge_heads(attend(q, k, v, mask, self.attention_dropout), len(x))
        return self.add_residual(x, self.out(attended))


class CrossAttention(Attention):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.q = linear(network.width, network.width, gain=QKV_GAIN)
        self.kv = linear(network.width, network.width, fused=2, gain=QKV_GAIN)
        self.out = linear(network.width, network.width)

    def keys_and_values(self, source: Encoded) -> tuple[Tensor, ...]:
        """Return two grids [B, H, S, d], where S is the longest source's length."""
        return source.layout.split_heads(self.kv(source.output), parts=2, heads=self.heads)

    def forward(self, x: Tensor, layout: Layout, source: Encoded) -> Tensor:
        queries = self.q(self.pre_norm(x))  # [N, D]
        rate = self.attention_dropout
        if self.takes_packed(queries):
            (q,) = self.packed_heads(queries, parts=1)
            k, v = self.packed_heads(self.kv(source.output), parts=2)
            attended = attend_packed(
                q, k, v, layout, source.layout, causal=False, dropout_rate=rate
            )
        else:
            (q,) = layout.split_heads(queries, parts=1, heads=self.heads)  # [B, H, T, d]
            k, v = self.keys_and_values(source)
            attended = layout.merge_heads(attend(q, k, v, source.layout.keys, rate), len(x))
        return self.add_residual(x, self.out(attended))


class FeedForward(Sublayer):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.activation = network.activation
        self.activation_dropout = network.activation_dropout
        # fairseq keeps torch's default initialisation here, which is smaller than Xavier's.
        self.up = Linear(network.width, network.feed_forward)
        self.down = Linear(network.feed_forward, network.width)

    def forward(self, x: Tensor) -> Tensor:
        inner = self.up(self.pre_norm(x))
        inner = ACTIVATIONS[self.activation](inner)
        inner = dropout(inner, self.activation_dropout, self.training)
        return self.add_residual(x, self.down(inner))


class Adapter(nn.Module):
    """x + W_up ReLU(W_down LN(x)), after Bapna and Firat (2019)."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.down = linear(width, inner)
        self.up = linear(inner, width, gain=0)  # so that at first the adapter changes nothing

    def forward(self, x: Tensor) -> Tensor:
        update: Tensor = self.up(self.down(self.norm(x)).relu_())
        return x + update


class Layer(nn.Module):
    """A layer of an encoder or, if it reads a source, of a decoder."""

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
        return self.position_wise(x)

    def position_wise(self, x: Tensor) -> Tensor:
        """Apply the parts that follow attention, which take each token alone."""
        x = self.feed_forward.forward(x)
        if self.adapter is not None:
            x = self.adapter.forward(x)
        return x


class Stack(nn.Module):
    """An encoder or a decoder, less its token embeddings. The network holds those, to tie them."""

    positions: Tensor
    recompute = False
    """Keep only each layer's input for the backward pass, and run the layer again then."""
    takes_spare_rows = True
    """Whether the layers may get more rows than there are tokens. Compiled ones may not."""

    def __init__(
        self, network: Network, layers: int, reads_source: bool = False, upsampling: int = 1
    ) -> None:
        """A CTC decoder has `upsampling` times as many positions as its source."""
        super().__init__()
        self.network = network
        self.scale = network.width**0.5 if network.scale_embedding else 1.0
        max_positions = upsampling * network.max_positions
        if network.positions == "learned":
            self.positions = embedding_table(max_positions, network.width)
        else:
            make_table = marian_sinusoids if network.positions == "marian" else sinusoids
            table = network.position_scale * make_table(max_positions, network.width)
            self.register_buffer("positions", table, persistent=False)
        self.input_norm = nn.LayerNorm(network.width) if network.embedding_norm else nn.Identity()
        self.layers = nn.ModuleList(Layer(network, reads_source) for _ in range(layers))
        self.output_norm = nn.LayerNorm(network.width) if network.norm == "pre" else nn.Identity()

    def inputs(self, embedded: Tensor, positions: Tensor) -> Tensor:
        """Return the first layer's input, from token embeddings [N, D] and position ids [N]."""
        x = F.embedding(positions, self.positions).add(embedded, alpha=self.scale)
        return dropout(self.input_norm(x), self.network.dropout, self.training)

    def forward(
        self, x: Tensor, layout: Layout, visible: Visible, source: Encoded | None = None
    ) -> Encoded:
        rows = len(x)
        if self.takes_spare_rows:
            x = with_spare_rows(x)
        layer_outputs = []
        for layer in self.layers:
            if self.recompute and self.training:
                x = checkpoint(layer, x, layout, visible, source, use_reentrant=False)
            else:
                x = layer(x, layout, visible, source)
            layer_outputs.append(x[:rows])
        return Encoded(self.output_norm(x[:rows]), layer_outputs, layout)
