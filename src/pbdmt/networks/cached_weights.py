"""16-bit copies of the weights, made once an update where autocast makes them in every pass."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

_embedding_copies: WeakIdKeyDictionary = WeakIdKeyDictionary()


class _StandIn(torch.autograd.Function):
    """The copy's values, with the gradient going to the weight."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, copy: Tensor) -> Tensor:
        return copy.view_as(copy)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient.float(), None


stand_in: Callable[[Tensor, Tensor], Tensor] = _StandIn.apply


def in_type(embedding: Tensor, dtype: torch.dtype) -> Tensor:
    """With no gradient. It is the cached copy, if there is one."""
    copy: Tensor | None = _embedding_copies.get(embedding)
    return copy if copy is not None and copy.dtype == dtype else embedding.detach().to(dtype)


class WeightCache:
    def __init__(self, network: nn.Module, dtype: torch.dtype) -> None:
        self._weights: list[Tensor] = []
        self._copies: list[Tensor] = []
        for module in network.modules():
            if isinstance(module, nn.Linear):
                module.weight_copy = self._copy_of(module.weight, dtype)
        for name, table in network.named_parameters():
            if name.startswith("embeddings."):
                _embedding_copies[table] = self._copy_of(table, dtype)

    def _copy_of(self, weight: Tensor, dtype: torch.dtype) -> Tensor:
        self._weights.append(weight)
        self._copies.append(weight.detach().to(dtype))
        return self._copies[-1]

    @torch.no_grad()
    def refresh(self) -> None:
        torch._foreach_copy_(self._copies, self._weights)
