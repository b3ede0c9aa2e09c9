"""Attention, softmax(q k' / sqrt(d)) v, over padded grids or over packed tokens.

B counts sentences, H heads, Q and K the positions of queries and keys, and d is a head's width.
"""

import math
from collections.abc import Callable
from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.networks.dropout import dropout
from pbdmt.networks.packing import Layout

Visible = Tensor | Literal["all", "earlier"]
"""What a token sees of its sentence: all, itself and those before it, or by a mask [B, 1, Q, K]."""


def attention_mask(visible: Visible, layout: Layout) -> Tensor:
    """Return a mask that is true where a query may see a key. It broadcasts to [B, H, Q, K]."""
    if isinstance(visible, Tensor):
        return visible
    if visible == "all":
        return layout.keys
    # Padding comes after a sentence's tokens, so the causal mask hides it too.
    longest = layout.longest
    return torch.ones(longest, longest, dtype=torch.bool, device=layout.real.device).tril()


def _keys_first(grid: Tensor) -> Tensor:
    """Turn [B, H, K, Q] into [K, B, H, Q], in fp32 at least.

    A softmax along a sentence's few keys cannot fill a CPU's vectors. With the keys outermost, it
    runs over all sentences, heads and queries at once.
    """
    moved = grid.movedim(2, 0)
    exact = torch.promote_types(grid.dtype, torch.float32)
    return moved.new_empty(moved.shape, dtype=exact).copy_(moved)


def _keys_third(grid: Tensor, dtype: torch.dtype) -> Tensor:
    """Turn [K, B, H, Q] back into [B, H, K, Q], in the type of the products."""
    moved = grid.movedim(0, 2)
    return moved.new_empty(moved.shape, dtype=dtype).copy_(moved)


class _ShortAttention(torch.autograd.Function):
    """Attention by plain products, which at the length of sentences beat a CPU's fused kernel.

    The gradient is written out, since autograd's would copy each grid to transpose it.
    """

    @staticmethod
    def forward(ctx: Any, q: Tensor, k: Tensor, v: Tensor, mask: Tensor, rate: float) -> Tensor:
        scores = _keys_first(k @ q.mT)  # [K, B, H, Q]
        is_seen = mask[(None,) * (4 - mask.ndim)].movedim(-1, 0)
        bias = torch.where(is_seen, 0.0, -math.inf)
        p = torch.add(bias, scores, alpha=q.shape[-1] ** -0.5, out=scores).softmax(0)
        kept = dropout(torch.ones_like(p), rate, training=True) if rate else None
        weights = _keys_third(p if kept is None else p * kept, q.dtype)  # [B, H, K, Q]
        ctx.save_for_backward(q, k, v, p, kept, weights)
        return weights.mT @ v

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        q, k, v, p, kept, weights = ctx.saved_tensors
        d_v = weights @ d_output
        d_p = _keys_first(v @ d_output.mT)
        if kept is not None:
            d_p *= kept
        # Through the softmax, dS = p (dP - sum over the keys of p dP).
        d_p *= p
        d_p.addcmul_(p, d_p.sum(0), value=-1)
        d_scores = _keys_third(d_p.mul_(q.shape[-1] ** -0.5), q.dtype)
        return d_scores.mT @ k, d_scores @ q, d_v, None, None


_short_attention: Callable[..., Tensor] = _ShortAttention.apply


def attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, dropout_rate: float = 0.0) -> Tensor:
    """Attend from q [B, H, Q, d] to k and v [B, H, K, d], where the mask allows."""
    if q.is_cpu and not torch.compiler.is_compiling():
        return _short_attention(q, k, v, mask, dropout_rate)
    # The memory-efficient kernel takes any mask, so the teacher's is as fast as a causal one.
    return F.scaled_dot_product_attention(q, k, v, mask, dropout_p=dropout_rate)


def attend_packed(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    queries: Layout,
    keys: Layout,
    causal: bool,
    dropout_rate: float,
) -> Tensor:
    """Attend over rows [N, H, d] that have no padding, and return [N, H * d].

    This is FlashAttention, which needs 16 bits and CUDA. torch's public way to it, `varlen_attn`,
    lacks the dropout that the paper uses.
    """
    return_debug_mask = False
    attended: Tensor = torch.ops.aten._flash_attention_forward(
        q,
        k,
        v,
        queries.offsets,
        keys.offsets,
        queries.longest,
        keys.longest,
        dropout_rate,
        causal,
        return_debug_mask,
    )[0]
    return attended.flatten(1)
