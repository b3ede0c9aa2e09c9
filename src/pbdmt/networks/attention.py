"""Attention, softmax(q k' / sqrt(d)) v, over padded grids or over packed tokens.

B counts sentences, H heads, Q and K the positions of queries and keys, and d is a head's width.
"""

import math
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.hardware import without_autocast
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


def _as_bias(mask: Tensor) -> Tensor:
    """Return what to add to the scores, so that a hidden key gets no weight."""
    return torch.where(mask, 0.0, -math.inf)


def attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, dropout_rate: float = 0.0) -> Tensor:
    """Attend from q [B, H, Q, d] to k and v [B, H, K, d], where the mask allows."""
    if not q.is_cpu:
        # The memory-efficient kernel takes any mask, so the teacher's is as fast as a causal one.
        return F.scaled_dot_product_attention(q, k, v, mask, dropout_p=dropout_rate)

    # At the length of sentences, plain products beat the CPU's fused kernel. They are in fp32,
    # since in 16 bits each of a run's thousands of shapes would need kernels of its own.
    given_type = q.dtype
    at_least_fp32 = torch.promote_types(given_type, torch.float32)
    q, k, v = (grid.to(at_least_fp32) for grid in (q, k, v))
    with without_autocast(q.device):
        # Keys come first: a softmax down columns vectorises, and one along short rows does not.
        scores = k @ q.mT  # [B, H, K, Q]
        scores.mul_(q.shape[-1] ** -0.5).add_(_as_bias(mask.mT))
        weights = dropout(scores.softmax(-2), dropout_rate, training=True)
        return (weights.mT @ v).to(given_type)


def attend_from_beam(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    """Do what `attend` does, but faster where a sentence has as few queries as a beam gives it."""
    if not q.is_cpu:
        return attend(q, k, v, mask)
    # A few queries cannot fill a CPU's vectors. With the keys outermost, the softmax runs over all
    # sentences, heads and queries at once.
    scores = (q @ k.mT).movedim(-1, 0).contiguous()  # [K, B, H, Q]
    scores.mul_(q.shape[-1] ** -0.5).add_(_as_bias(mask.movedim(-1, 0)))
    weights = scores.softmax(0).movedim(0, -1)  # [B, H, Q, K]
    return weights @ v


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
