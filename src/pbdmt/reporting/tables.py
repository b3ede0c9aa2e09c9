"""Grids of text, and tables of them in Markdown and LaTeX.

`pbdmt plan` prints its grids with this module, which therefore imports no pandas.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pbdmt.reporting.scored_table import ScoredTable


@dataclass(frozen=True)
class Grid:
    """Cells of plain text, which each format escapes in its own way. The first column has names."""

    header: list[str]
    rows: list[list[str]]


_MARKDOWN_SYNTAX = re.compile(
    r"""
    [\\`*\[\]<>|$~]
    | &(?=\#?\w+;)         # the start of an entity
    | (?<!\w)_ | _(?!\w)   # an underscore at either end of a word
    """,
    re.VERBOSE,
)
_NARROWEST_COLUMN = 3

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # at the start of a row, it would open an argument of the \\ before it
        "±": r"$\pm$",
    }
)


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", _on_one_line(text))


def markdown_grid(grid: Grid) -> str:
    """The names are aligned to the left, and all other columns to the right."""
    header = [_markdown_text(cell) for cell in grid.header]
    rows = [list(map(_markdown_text, row)) for row in grid.rows]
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
        _markdown_text(scored.caption),
    ]
    return "\n\n".join(blocks) + "\n"


def _latex_text(text: str) -> str:
    return _on_one_line(text).translate(_LATEX_ESCAPES)


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(map(_latex_text, cells)) + r" \\"


def latex_grid(grid: Grid) -> str:
    alignment = "l" + "r" * (len(grid.header) - 1)
    lines = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _latex_row(grid.header),
        r"\midrule",
        *map(_latex_row, grid.rows),
        r"\bottomrule",
        r"\end{tabular}\par\medskip",
    ]
    return "\n".join(lines)


def latex(scored: "ScoredTable") -> str:
    caption = _latex_text(f"{scored.table.title}. {scored.caption}")
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table*}",
        r"\centering\footnotesize",
        *map(latex_grid, scored.grids),
        rf"\caption{{{caption}}}",
        rf"\label{{tab:{scored.table.name}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
