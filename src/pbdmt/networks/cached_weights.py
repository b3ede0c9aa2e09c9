"""16-bit copies of the weights, made once an update where autocast makes them in every pass."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.weak import WeakIdKeyDictionary

_embedding_copies: WeakIdKeyDictionary = WeakIdKeyDictionary()
"""Each cached embedding matrix's copy. A loss is given a bare matrix, with no module to ask."""


class _StandIn(torch.autograd.Function):
    """Has the copy's values, and passes its gradient on to the weight."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, copy: Tensor) -> Tensor:
        return copy.view_as(copy)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient.float(), None


stand_in: Callable[[Tensor, Tensor], Tensor] = _StandIn.apply


def in_type(embedding: Tensor, dtype: torch.dtype) -> Tensor:
    """Return the matrix in this type and with no gradient: the cached copy, if there is one."""
    copy: Tensor | None = _embedding_copies.get(embedding)
    if copy is not None and copy.dtype == dtype:
        return copy
    return embedding.detach().to(dtype)


class WeightCache:
    """Gives a network's projections and embeddings their copies, and keeps those up to date."""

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
        copy = weight.detach().to(dtype)
        self._weights.append(weight)
        self._copies.append(copy)
        return copy

    @torch.no_grad()
    def refresh(self) -> None:
        """Copy the weights again, as is needed after every update."""
        torch._foreach_copy_(self._copies, self._weights)
