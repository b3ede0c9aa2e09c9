"""Batches of sentences without padding.

Token states are one matrix [N, D] with a *row* for each of the N real tokens, so embeddings,
projections, norms and losses do no work on padding. Only attention needs the padded *grid*, of B
sentences by T positions.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.hardware import send


class _Gather(torch.autograd.Function):
    """x[index], whose gradient is a gather too, which is far cheaper than a scatter-add.

    `inverse` says where each row of x went, and `unused` lists the rows that went nowhere.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, index: Tensor, inverse: Tensor, unused: Tensor) -> Tensor:
        ctx.inverse = inverse
        ctx.unused = unused
        return x.index_select(0, index)

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor, None, None, None]:
        d_x = d_output.index_select(0, ctx.inverse)
        if len(ctx.unused):
            d_x.index_fill_(0, ctx.unused, 0)
        return d_x, None, None, None


_gather: Callable[..., Tensor] = _Gather.apply


def select(x: Tensor, chosen: Tensor) -> Tensor:
    """Return x[chosen], for a mask on the CPU.

    With a mask on a GPU, the host would have to wait for the number of chosen rows.
    """
    indices = chosen.nonzero()[:, 0]
    return x.index_select(0, send(indices, x.device))


class _HeadMap(NamedTuple):
    """Flat indices between rows [N, parts, H] and the cells [parts, B, H, T] of a grid."""

    row_of_cell: Tensor
    cell_of_row: Tensor
    padding_cells: Tensor
    spare_rows: Tensor


class Layout:
    """Where each token of a batch lies in the padded grid."""

    def __init__(self, lengths: Tensor, device: torch.device | None = None) -> None:
        # All is worked out on the CPU and then sent, so that a GPU is never waited for.
        real = torch.arange(int(lengths.max())) < lengths[:, None]
        sentences, positions = real.nonzero(as_tuple=True)
        offsets = F.pad(lengths.cumsum(0), (1, 0)).int()
        self.lengths = lengths  # [B], on the CPU
        self.real = send(real, device)  # [B, T], false at padding
        self.sentences = send(sentences, device)  # [N], each row's sentence
        self.positions = send(positions, device)  # [N], each row's position in its sentence
        self.offsets = send(offsets, device)  # [B + 1], each sentence's first row, and then N
        self._padding = send((~real).nonzero(), device)  # [B * T - N, 2], sentence and position
        self._head_maps: dict[tuple[int, int, int], _HeadMap] = {}

    @cached_property
    def on_host(self) -> "Layout":
        """The same layout on the CPU, for choices that decide the shapes of tensors."""
        return Layout(self.lengths)

    @property
    def longest(self) -> int:
        """T, the length of the longest sentence."""
        return self.real.shape[1]

    @property
    def keys(self) -> Tensor:
        """The mask [B, 1, 1, T] of the positions that may be attended to."""
        return self.real[:, None, None, :]

    def grid(self, x: Tensor, padding: float = 0) -> Tensor:
        """Turn rows [N, ...] into a grid [B, T, ...]."""
        grid = x.new_full((*self.real.shape, *x.shape[1:]), padding)
        return grid.index_put_((self.sentences, self.positions), x)

    def rows(self, grid: Tensor) -> Tensor:
        """Turn a grid [B, T, ...] into rows [N, ...]."""
        cells = self.sentences * self.longest + self.positions
        return grid.flatten(0, 1).index_select(0, cells)

    def means(self, x: Tensor) -> Tensor:
        """Average each sentence's rows [N, D] into [B, D], in fp32 at least."""
        x = x.to(torch.promote_types(x.dtype, torch.float32))
        sums = x.new_zeros(len(self.lengths), x.shape[1]).index_add(0, self.sentences, x)
        return sums / self.real.sum(1, keepdim=True)

    def _head_map(self, rows: int, parts: int, heads: int) -> _HeadMap:
        """Return the map for this many rows, projections and heads. All layers share it."""
        if (rows, parts, heads) in self._head_maps:
            return self._head_maps[rows, parts, heads]
        device = self.real.device
        cells = torch.arange(parts * heads * self.real.numel(), device=device)
        grid = cells.view(parts, len(self.real), heads, self.longest)
        cell_of_row = grid[:, self.sentences, :, self.positions].flatten()
        real_rows = cells[: len(cell_of_row)]  # 0, 1, 2 and so on
        spare_rows = torch.arange(len(real_rows), rows * parts * heads, device=device)
        head_map = _HeadMap(
            row_of_cell=torch.zeros_like(cells).index_copy_(0, cell_of_row, real_rows),
            cell_of_row=F.pad(cell_of_row, (0, len(spare_rows))),
            padding_cells=grid[:, self._padding[:, 0], :, self._padding[:, 1]].flatten(),
            spare_rows=spare_rows,
        )
        self._head_maps[rows, parts, heads] = head_map
        return head_map

    def split_heads(self, x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
        """Turn fused projections [N, parts * H * d], such as q, k and v, into grids [B, H, T, d].

        Padding cells repeat row 0. They are masked as keys and dropped as queries, so they
        neither affect a result nor receive a gradient. Any spare rows after the N are left out.
        """
        if torch.compiler.is_compiling():  # it fuses the plain way, and would trip on the maps
            grid = torch.unflatten(self.grid(x), 2, (parts, heads, -1))  # [B, T, parts, H, d]
            return grid.permute(2, 0, 3, 1, 4).unbind()
        row_of_cell, cell_of_row, _, spare_rows = self._head_map(len(x), parts, heads)
        cells = _gather(x.reshape(len(cell_of_row), -1), row_of_cell, cell_of_row, spare_rows)
        shape = (len(self.real), heads, self.longest, -1)
        if parts == 1:  # the gradient of `unbind` would cost a copy
            return (cells.view(shape),)
        return cells.view(parts, *shape).unbind()

    def merge_heads(self, grid: Tensor, rows: int) -> Tensor:
        """Turn a grid [B, H, T, d] into rows [N, H * d], and spare ones up to `rows`."""
        if torch.compiler.is_compiling():
            return self.rows(grid.transpose(1, 2)).flatten(1)
        row_of_cell, cell_of_row, padding_cells, _ = self._head_map(rows, 1, grid.shape[1])
        merged = _gather(
            grid.reshape(len(row_of_cell), -1), cell_of_row, row_of_cell, padding_cells
        )
        return merged.view(rows, -1)


@dataclass(frozen=True)
class Packed:
    """A batch of sentences, with their tokens end to end."""

    tokens: Tensor  # [N]
    layout: Layout

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]], device: torch.device | None = None) -> "Packed":
        tokens = torch.tensor(list(chain(*sentences)), dtype=torch.long, device=device)
        lengths = torch.tensor([len(sentence) for sentence in sentences])
        return cls(tokens, Layout(lengths, device))

    def part(self, start: int, stop: int) -> "Packed":
        """Return the sentences from `start` up to `stop` as a batch of their own."""
        lengths = self.layout.lengths
        rows = slice(int(lengths[:start].sum()), int(lengths[:stop].sum()))
        return Packed(self.tokens[rows], Layout(lengths[start:stop], self.tokens.device))
