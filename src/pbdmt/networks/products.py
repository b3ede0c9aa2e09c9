"""Matrix products over a batch's tokens, as a CPU does them fastest.

In 16 bits that is through oneDNN, and on AMD's CPUs with AVX-512 in fp32 too, where MKL reaches
half its speed. oneDNN compiles a kernel for each new shape, which takes longer than a small model's
product itself, and nearly every batch has a new number of tokens. So rows of zeros round that
number up.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pbdmt.networks.cached_weights import stand_in

ROW_MULTIPLE = 64
FEWEST_MULTIPLICATIONS = 2**22
"""A smaller product in fp32 gains nothing from oneDNN."""


@cache
def _mkl_is_slow() -> bool:
    capabilities = torch.cpu.get_capabilities()
    is_amd = "AMD" in capabilities.get("cpu_name", "")
    has_avx512 = bool(capabilities.get("avx512_f"))
    return is_amd and has_avx512 and torch.backends.mkldnn.is_available()


def takes_onednn(x: Tensor, columns: int, dtype: torch.dtype) -> bool:
    """Say whether oneDNN is to multiply x [N, D] by a matrix [D, columns], in this type."""
    if not x.is_cpu or x.ndim != 2 or torch.compiler.is_compiling():
        return False
    if dtype == torch.float32:
        return x.numel() * columns >= FEWEST_MULTIPLICATIONS and _mkl_is_slow()
    return dtype.itemsize == 2


def product(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return a b + bias, with no gradient."""
    # In 16 bits, torch calls oneDNN by itself.
    if a.dtype == torch.float32 and takes_onednn(a, b.shape[1], a.dtype):
        no_activation = ("none", (), "")
        result: Tensor = torch.ops.mkldnn._linear_pointwise(a, b.T, bias, *no_activation)
        return result
    return a @ b if bias is None else torch.addmm(bias, a, b)


def product_type(weight: Tensor) -> torch.dtype:
    """Return the type that a product with this weight has: autocast's, or else the weight's."""
    device_type = weight.device.type
    if device_type != "meta" and torch.is_autocast_enabled(device_type):
        return torch.get_autocast_dtype(device_type)
    return weight.dtype


def padded(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Return x [N, D] in this type, with rows of zeros up to a multiple of ROW_MULTIPLE."""
    rows, width = x.shape
    zero_rows = -rows % ROW_MULTIPLE
    if not zero_rows:
        return x.to(dtype)
    result = x.new_empty(rows + zero_rows, width, dtype=dtype)
    result[:rows] = x
    result[rows:].zero_()
    return result


def with_spare_rows(states: Tensor) -> Tensor:
    """Pad a stack's input [N, D] once, if each of its products would otherwise copy its own.

    No token attends to the spare rows and no loss reads them, so their gradient is zero.
    """
    if takes_onednn(states, states.shape[1], product_type(states)):
        return padded(states, states.dtype)
    return states


def transposed_product(a: Tensor, b: Tensor) -> Tensor:
    """Return a' b. In fp32 the factor that is transposed is copied, so that is the smaller one."""
    if a.dtype != torch.float32 or a.numel() <= b.numel():
        return product(a.T, b)
    return product(b.T, a).T


class _PaddedLinear(torch.autograd.Function):
    """y = x W' + b. Its gradient is written out, so that the padding costs one copy each way."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Tensor:
        rows = len(x)
        x = padded(x, dtype)
        weight = weight.to(dtype)
        ctx.save_for_backward(x, weight)
        # Unlike a slice, this is no view, so an activation may work on it in place.
        return product(x, weight.T, bias.to(dtype)).resize_(rows, len(weight))

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        rows = len(d_y)
        d_y = padded(d_y, x.dtype)
        wants_x, wants_weight, wants_bias, _ = ctx.needs_input_grad
        d_x = product(d_y, weight)[:rows] if wants_x else None
        d_weight = transposed_product(d_y, x) if wants_weight else None
        d_bias = d_y.sum(0) if wants_bias else None
        return d_x, d_weight, d_bias, None


_padded_linear: Callable[..., Tensor] = _PaddedLinear.apply


class Linear(nn.Linear):
    """torch's linear layer, which takes the fastest product that the machine has."""

    weight_copy: Tensor | None = None
    """The weight in 16 bits, if a `WeightCache` keeps it."""

    def forward(self, input: Tensor) -> Tensor:
        dtype = product_type(self.weight)
        weight: Tensor = self.weight
        if self.weight_copy is not None and self.weight_copy.dtype == dtype:
            weight = stand_in(weight, self.weight_copy)
        if not takes_onednn(input, self.out_features, dtype):
            return F.linear(input, weight, self.bias)
        if torch.is_grad_enabled():
            return _padded_linear(input, weight, self.bias, dtype)
        # A decoder's products are so small that an autograd function's bookkeeping would show.
        output = product(padded(input, dtype), weight.to(dtype).T, self.bias.to(dtype))
        return output[: len(input)]
