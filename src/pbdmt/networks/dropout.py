"""Dropout that is cheap on a CPU, where drawing a mask costs more than the layer before it.

There a mask is a window, at a random offset, into one long fixed random sequence. Within a mask
the elements are independent, and each is kept with the right probability.
"""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

_MIN_POOL_BITS = 22


@lru_cache(maxsize=8)
def _pool(bits: int, rate: float, dtype: torch.dtype) -> Tensor:
    draws = torch.rand(2**bits, generator=torch.Generator().manual_seed(0))
    return (draws >= rate).to(dtype)


def _keep(x: Tensor, rate: float) -> Tensor:
    """Zeros and ones, shaped like x. The pool is at least four times its size."""
    pool = _pool(max(_MIN_POOL_BITS, x.numel().bit_length() + 2), rate, x.dtype)
    start = int(torch.randint(len(pool) - x.numel(), ()))
    return pool[start : start + x.numel()].view(x.shape)


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    if not training or rate == 0:
        return x
    if x.device.type != "cpu" or torch.compiler.is_compiling():
        return F.dropout(x, rate)
    return (x * _keep(x, rate)).mul_(1 / (1 - rate))
