"""Sentences without padding.

Token states are one matrix [N, D] of all N real tokens, so embeddings, projections, norms and
losses do no work on padding. Only attention needs the padded grid of B sentences by T positions.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.hardware import send


class _Gather(torch.autograd.Function):
    """Rows `index` of x. The gradient is a gather too, which is far cheaper than a scatter-add."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, index: Tensor, inverse: Tensor, unused: Tensor | None
    ) -> Tensor:
        ctx.inverse, ctx.unused = inverse, unused
        return x.index_select(0, index)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        grad = grad.index_select(0, ctx.inverse)
        return grad if ctx.unused is None else grad.index_fill_(0, ctx.unused, 0), None, None, None


_gather: Callable[..., Tensor] = _Gather.apply


def select(x: Tensor, chosen: Tensor) -> Tensor:
    """x[chosen], for a mask on the CPU. A mask on a GPU would make the host wait for its count."""
    return x.index_select(0, send(chosen.nonzero()[:, 0], x.device))


class Layout:
    """Where each token of a batch lies in the padded grid."""

    def __init__(self, lengths: Tensor, device: torch.device | None = None) -> None:
        # Built from lengths on the CPU, so that a GPU is never waited for.
        real = torch.arange(int(lengths.max())) < lengths[:, None]
        sentences, positions = real.nonzero(as_tuple=True)
        self.lengths = lengths  # [B]
        self.real = send(real, device)  # [B, T]
        self.sentences, self.positions = send(sentences, device), send(positions, device)  # [N]
        # Where each sentence starts among the rows, and where the last one ends. [B + 1]
        self.offsets = send(F.pad(lengths.cumsum(0), (1, 0)).int(), device)
        self._padding = send((~real).nonzero(), device)  # [B * T - N, 2]
        self._maps: dict[tuple[int, int], tuple[Tensor, Tensor, Tensor]] = {}

    @cached_property
    def on_host(self) -> "Layout":
        """The same on the CPU, for choices that decide the shapes of tensors."""
        return Layout(self.lengths)

    @property
    def keys(self) -> Tensor:
        """Which positions may be attended to. [B, 1, 1, T]"""
        return self.real[:, None, None, :]

    def grid(self, x: Tensor, padding: float = 0) -> Tensor:
        """[N, ...] to [B, T, ...]."""
        grid = x.new_full((*self.real.shape, *x.shape[1:]), padding)
        return grid.index_put_((self.sentences, self.positions), x)

    def rows(self, grid: Tensor) -> Tensor:
        """[B, T, ...] to [N, ...]."""
        cells = self.sentences * self.real.shape[1] + self.positions
        return grid.flatten(0, 1).index_select(0, cells)

    def means(self, x: Tensor) -> Tensor:
        """The mean of each sentence's rows. [N, D] to [B, D], in fp32 at least."""
        x = x.to(torch.promote_types(x.dtype, torch.float32))
        sums = x.new_zeros(len(self.lengths), x.shape[1])
        return sums.index_add(0, self.sentences, x) / self.real.sum(1, keepdim=True)

    def _map(self, parts: int, heads: int) -> tuple[Tensor, Tensor, Tensor]:
        """Index maps between rows [N, parts, heads] and cells [parts, B, heads, T]."""
        if (parts, heads) not in self._maps:
            (size, width), device = self.real.shape, self.real.device
            cells = torch.arange(parts * size * heads * width, device=device)
            grid = cells.view(parts, size, heads, width)
            cell = grid[:, self.sentences, :, self.positions].flatten()
            padding = grid[:, self._padding[:, 0], :, self._padding[:, 1]].flatten()
            row = torch.zeros_like(cells).index_copy_(0, cell, cells[: len(cell)])
            self._maps[parts, heads] = row, cell, padding
        return self._maps[parts, heads]

    def split_heads(self, x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
        """[N, parts * D] to `parts` grids [B, heads, T, D / heads].

        Padding cells repeat row 0. They are masked as keys and dropped as queries, so they
        neither affect a result nor receive a gradient.
        """
        if torch.compiler.is_compiling():  # it fuses the plain way, and would trip on the maps
            cells = torch.unflatten(self.grid(x), 2, (parts, heads, -1))
            return cells.permute(2, 0, 3, 1, 4).unbind()
        row, cell, _ = self._map(parts, heads)
        size, width = self.real.shape
        grid = _gather(x.reshape(len(cell), -1), row, cell, None)
        if parts == 1:
            return (grid.view(size, heads, width, -1),)
        return grid.view(parts, size, heads, width, -1).unbind()

    def merge_heads(self, grid: Tensor) -> Tensor:
        """[B, heads, T, D / heads] to [N, D]."""
        if torch.compiler.is_compiling():
            return self.rows(grid.transpose(1, 2)).flatten(1)
        row, cell, padding = self._map(1, grid.shape[1])
        x = _gather(grid.reshape(len(row), -1), cell, row, padding)
        return x.view(len(self.positions), -1)


@dataclass(frozen=True)
class Packed:
    """A batch of sentences."""

    tokens: Tensor  # [N]
    layout: Layout

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]], device: torch.device | None = None) -> "Packed":
        tokens = torch.tensor([i for s in sentences for i in s], dtype=torch.long, device=device)
        return cls(tokens, Layout(torch.tensor([len(s) for s in sentences]), device))

    def part(self, start: int, stop: int) -> "Packed":
        """These of its sentences."""
        lengths = self.layout.lengths
        first, last = int(lengths[:start].sum()), int(lengths[:stop].sum())
        return Packed(self.tokens[first:last], Layout(lengths[start:stop], self.tokens.device))
