"""Matrix products over a batch's tokens, in shapes that a CPU has seen before.

In 16 bits oneDNN compiles a kernel for each new shape, which takes longer than a small model's
product itself, and nearly every batch has a new number of tokens. So rows of zeros round that
number up.
"""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pbdmt.networks.cached_weights import stand_in

ROW_MULTIPLE = 64


def padded(x: Tensor, dtype: torch.dtype) -> Tensor:
    """x [N, D] in this type, with rows of zeros up to a multiple of ROW_MULTIPLE."""
    result = x.new_empty(len(x) + -len(x) % ROW_MULTIPLE, x.shape[1], dtype=dtype)
    result[: len(x)] = x
    result[len(x) :] = 0
    return result


def _transposed_product(a: Tensor, b: Tensor) -> Tensor:
    """a' b. oneDNN copies the factor that is transposed, so that should be the smaller one."""
    return a.T @ b if a.numel() <= b.numel() else (b.T @ a).T


class _PaddedLinear(torch.autograd.Function):
    """y = x W' + b. Written out, so that the padding costs one copy each way."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Tensor:
        rows = len(x)
        x = padded(x, dtype)
        weight = weight.to(dtype)
        ctx.save_for_backward(x, weight)
        # Unlike a slice, this is no view, so an activation may work on it in place.
        return F.linear(x, weight, bias.to(dtype)).resize_(rows, len(weight))

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        rows = len(d_y)
        d_y = padded(d_y, x.dtype)
        wants_x, wants_weight, wants_bias, _ = ctx.needs_input_grad
        d_x = (d_y @ weight)[:rows] if wants_x else None
        d_weight = _transposed_product(d_y, x) if wants_weight else None
        d_bias = d_y.sum(0) if wants_bias else None
        return d_x, d_weight, d_bias, None


_padded_linear: Callable[..., Tensor] = _PaddedLinear.apply


class Linear(nn.Linear):
    weight_copy: Tensor | None = None
    """In 16 bits, where a `WeightCache` keeps one."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu" if input.is_cpu else "cuda"):
            return F.linear(input, self.weight, self.bias)
        weight = (
            self.weight if self.weight_copy is None else stand_in(self.weight, self.weight_copy)
        )
        if input.is_cpu and input.ndim == 2 and not torch.compiler.is_compiling():
            return _padded_linear(input, weight, self.bias, torch.get_autocast_dtype("cpu"))
        return F.linear(input, weight, self.bias)
