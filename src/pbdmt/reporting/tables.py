"""Grids of scores, and tables of them in Markdown.

`pbdmt plan` prints its grids with this module, which therefore imports no pandas.
"""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pbdmt.reporting.scored_table import ScoredTable


Cell = tuple[int, int]
"""The indices of a row and a column."""


@dataclass(frozen=True)
class Number:
    """A score, which stays a number until a format prints it."""

    value: float
    decimals: int = 1
    deviation: float | None = None
    """Its standard deviation between seeds."""
    published: float | None = None

    def parts(self) -> tuple[str, str, str]:
        """Print the value, the deviation and the distance from the published score, or nothing."""
        deviation = "" if self.deviation is None else f"{self.deviation:.{self.decimals}f}"
        distance = "" if self.published is None else f" ({signed(self.value - self.published)})"
        return f"{self.value:.{self.decimals}f}", deviation, distance

    def __str__(self) -> str:
        value, deviation, distance = self.parts()
        return f"{value} ± {deviation}{distance}" if deviation else value + distance


@dataclass(frozen=True)
class Grid:
    """Numbers and plain text, which each format prints in its own way. Column 0 has names."""

    header: list[str]
    rows: Sequence[Sequence[str | Number]]
    groups: Mapping[int, str] = field(default_factory=dict)
    """By column, the start of its heading that it may share with its neighbours: its test set."""
    best: Set[Cell] = frozenset()
    significant: Set[Cell] = frozenset()
    """The cells that differ from the first row's. Markdown shows neither these nor the best."""

    def subheading(self, column: int) -> str:
        return self.header[column].removeprefix(self.groups.get(column, "")).strip()

    def spans(self, columns: Iterable[int]) -> list[tuple[str, list[int]]]:
        """The runs of neighbouring columns that stand under one heading."""
        runs = groupby(columns, key=lambda column: self.groups.get(column, ""))
        return [(group, list(members)) for group, members in runs]

    def with_columns(self, columns: Sequence[int]) -> "Grid":
        """Keep the names, and these columns in this order."""
        place = {old: new for new, old in enumerate([0, *columns])}
        return Grid(
            header=[self.header[column] for column in place],
            rows=[[row[column] for column in place] for row in self.rows],
            groups={place[old]: group for old, group in self.groups.items() if old in place},
            best={(row, place[old]) for row, old in self.best if old in place},
            significant={(row, place[old]) for row, old in self.significant if old in place},
        )


_MARKDOWN_SYNTAX = re.compile(
    r"""
    [\\`*\[\]<>|$~]
    | &(?=\#?\w+;)         # the start of an entity
    | (?<!\w)_ | _(?!\w)   # an underscore at either end of a word
    """,
    re.VERBOSE,
)
_NARROWEST_COLUMN = 3


def signed(value: float, decimals: int = 1) -> str:
    return f"{value:+z.{decimals}f}"


def in_millions(count: float) -> str:
    return f"{count / 1e6:.3g}M"


def best_cells(
    values: Mapping[int, float], column: int, decimals: int, *, highest: bool
) -> set[Cell]:
    """The best of a column's `values`, which are by row. Those that look equal are all best."""
    shown = {row: round(value, decimals) for row, value in values.items()}
    if len(shown) < 2:
        return set()
    best = max(shown.values()) if highest else min(shown.values())
    return {(row, column) for row, value in shown.items() if value == best}


def on_one_line(text: str) -> str:
    return " ".join(text.split())


def markdown_text(text: str) -> str:
    """Keep text from being read as Markdown or HTML."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", on_one_line(text))


def markdown_grid(grid: Grid, *, escaped: bool = True) -> str:
    """The names are aligned to the left, and all other columns to the right."""
    as_text = markdown_text if escaped else on_one_line
    header = [as_text(cell) for cell in grid.header]
    rows = [[as_text(str(cell)) for cell in row] for row in grid.rows]
    columns = zip(header, *rows, strict=True)
    name_width, *widths = (max(_NARROWEST_COLUMN, *map(len, column)) for column in columns)
    rule = ["-" * name_width, *(":".rjust(width, "-") for width in widths)]
    lines = []
    for name, *cells in (header, rule, *rows):
        padded = [name.ljust(name_width), *map(str.rjust, cells, widths)]
        lines.append(f"| {' | '.join(padded)} |")
    return "\n".join(lines)


def markdown(scored: "ScoredTable") -> str:
    blocks = [
        f"# {scored.table.title}",
        *map(markdown_grid, scored.grids),
        markdown_text(scored.caption),
    ]
    return "\n\n".join(blocks) + "\n"
