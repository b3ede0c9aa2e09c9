"""softmax(q k' / sqrt(d)) v, over padded grids or over packed tokens."""

import math
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.hardware import without_autocast
from pbdmt.networks.dropout import dropout
from pbdmt.networks.packing import Layout

Visible = Tensor | Literal["all", "earlier"]
"""What a token sees of its sentence: all, itself and those before it, or by a mask [B, 1, T, T]."""


def mask_of(visible: Visible, layout: Layout) -> Tensor:
    if isinstance(visible, Tensor):
        return visible
    if visible == "all":
        return layout.keys
    width = layout.real.shape[1]
    return torch.ones(width, width, dtype=torch.bool, device=layout.real.device).tril()


def attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, rate: float = 0.0) -> Tensor:
    """Over grids [B, H, T, d], where the mask allows."""
    if q.device.type != "cpu":
        # The memory-efficient kernel takes any mask, so the teacher's is as fast as a causal one.
        return F.scaled_dot_product_attention(q, k, v, mask, dropout_p=rate)
    # At sentence lengths this beats the CPU's fused kernel. It is in fp32, since in 16 bits each
    # of a run's thousands of shapes would need kernels of its own. Scores are [key, query], because
    # a softmax down columns vectorises and one along short rows does not.
    dtype = q.dtype
    q, k, v = (x.to(torch.promote_types(dtype, torch.float32)) for x in (q, k, v))
    with without_autocast(q.device):
        scores = (k @ q.mT).mul_(q.shape[-1] ** -0.5).add_(torch.where(mask.mT, 0.0, -math.inf))
        return (dropout(scores.softmax(-2), rate, training=True).mT @ v).to(dtype)


def attend_packed(
    q: Tensor, k: Tensor, v: Tensor, queries: Layout, keys: Layout, causal: bool, rate: float
) -> Tensor:
    """Over rows [N, H, d], with no padding and no gathering: FlashAttention, for 16 bits on CUDA.

    torch's public `varlen_attn` has no dropout, which the paper uses.
    """
    longest = queries.real.shape[1], keys.real.shape[1]
    mixed: Tensor = torch.ops.aten._flash_attention_forward(
        q, k, v, queries.offsets, keys.offsets, *longest, rate, causal, False
    )[0]
    return mixed.flatten(1)
