"""Dropout that is cheap on a CPU, where drawing a mask costs more than the layer before it.

There a mask is a window, at a random offset, into one long fixed random sequence. Within a mask
the elements are independent, and each is kept with the right probability.
"""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

MIN_POOL_SIZE = 2**22
MASKS_IN_POOL = 4
"""The sequence is at least this many times as long as a mask, so that two masks seldom align."""


@lru_cache(maxsize=8)
def _pool(size: int, rate: float, dtype: torch.dtype) -> Tensor:
    """Return the fixed sequence: zeros at this rate, and ones elsewhere."""
    draws = torch.rand(size, generator=torch.Generator().manual_seed(0))
    return (draws >= rate).to(dtype)


def _random_mask(like: Tensor, rate: float) -> Tensor:
    size = like.numel()
    next_power_of_two = 1 << size.bit_length()  # so that masks of like sizes share a pool
    pool = _pool(max(MIN_POOL_SIZE, MASKS_IN_POOL * next_power_of_two), rate, like.dtype)
    start = int(torch.randint(len(pool) - size, ()))
    return pool[start : start + size].view(like.shape)


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    if not training or rate == 0:
        return x
    if not x.is_cpu or torch.compiler.is_compiling():
        return F.dropout(x, rate)
    # The scale is no part of the mask, where bf16 would round it and so bias every state.
    return (x * _random_mask(x, rate)).mul_(1 / (1 - rate))
