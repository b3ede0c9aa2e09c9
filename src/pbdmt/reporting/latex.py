"""Grids as floats for a two-column paper. They need only booktabs, and are never scaled down.

A grid takes one column if it fits there, and else both. One that is too wide for the page is cut
into several, by columns. Lengths are in points, estimated for 9-point Computer Modern, which is
`\\footnotesize` in an 11-point paper and wider than Times.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

from pbdmt.corpus.text import chunks
from pbdmt.reporting.tables import Grid, Number, on_one_line

PREAMBLE = (
    r"% Needs \usepackage{booktabs}. Names in scripts other than Latin need XeLaTeX or LuaLaTeX."
)

COLUMN_WIDTH = 219  # as in the ACL's style
PAGE_WIDTH = 455
WIDEST_CELL = 180
MOST_LINES = 40
"""In one float, which leaves room for a long caption."""
_PADDING = 4
_DIGIT_WIDTH = 4.65
_BOLD_FACTOR = 1.16
_SCRIPT_FACTOR = 0.8
_HEADER_LINES = 3

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"


def _greek_command(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return name.capitalize() if letter.isupper() else name.lower()


_SYMBOLS = {"±": "pm", "†": "dagger", "≤": "leq", "≥": "geq", "≈": "approx", "→": "rightarrow"}
_SYMBOLS |= {letter: _greek_command(letter) for letter in _GREEK}
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {symbol: f"$\\{command}$" for symbol, command in _SYMBOLS.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        # At the start of a row, these would belong to the \\ before it.
        "[": "{[}",
        "*": "{*}",
    }
)
_MINUS = re.compile(r"(?:^|(?<=[ (]))-(?=\d)")


def latex_text(text: str) -> str:
    printable = "".join(filter(str.isprintable, on_one_line(text)))
    escaped = _MINUS.sub("−", unicodedata.normalize("NFC", printable)).translate(_ESCAPES)
    return re.sub("-(?=-)", "-{}", escaped)  # two hyphens would make a dash


def _character_width(character: str) -> float:
    if character in " .,:;'!|ijlft()[]-_":
        return 0.7 * _DIGIT_WIDTH
    if character in "MW%@" or unicodedata.east_asian_width(character) == "W":
        return 2 * _DIGIT_WIDTH
    if character.isupper() or character in "mw+±<>=&#":
        return 1.6 * _DIGIT_WIDTH
    return 1.1 * _DIGIT_WIDTH if character.isalpha() else _DIGIT_WIDTH


def _text_width(text: str) -> float:
    return sum(map(_character_width, text))


def _wrapped(text: str) -> str:
    """Text that is too wide for a cell becomes a paragraph, in which a path may break too."""
    if _text_width(text) <= WIDEST_CELL:
        return latex_text(text)
    pieces = re.split(r"(?<=[/_,.])(?=\w)", text)
    breakable = r"\allowbreak{}".join(map(latex_text, pieces))
    return rf"\parbox[t]{{{WIDEST_CELL}pt}}{{\raggedright {breakable}\strut}}"


def _figure(grid: Grid, row: int, column: int) -> tuple[str, str, str]:
    """Return a cell's value, its deviation, and what follows that."""
    cell = grid.rows[row][column]
    if isinstance(cell, Number) and cell.deviation is not None:
        return cell.parts()
    return str(cell), "", ""


def _scripts(deviation: str, *, is_significant: bool) -> str:
    """A deviation is a subscript, and the mark of significance stands above it."""
    above = r"^\dagger" if is_significant else ""
    below = rf"_{{\pm{deviation}}}" if deviation else ""
    return f"${above}{below}$" if above or below else ""


def _scripts_width(grid: Grid, column: int) -> int:
    """The room that a column keeps after its values, so that their digits line up."""
    deviations = [_figure(grid, row, column)[1] for row in range(len(grid.rows))]
    if any(deviations):
        return math.ceil(_SCRIPT_FACTOR * max(_text_width(f"±{each}") for each in deviations))
    is_marked = any(marked == column for _, marked in grid.significant)
    return math.ceil(_DIGIT_WIDTH) if is_marked else 0


def _cell(grid: Grid, row: int, column: int) -> str:
    value, deviation, rest = _figure(grid, row, column)
    text = _wrapped(value)
    if (row, column) in grid.best:
        text = rf"\textbf{{{text}}}"
    room = _scripts_width(grid, column)
    if room:
        scripts = _scripts(deviation, is_significant=(row, column) in grid.significant)
        text += rf"\makebox[{room}pt][l]{{{scripts}}}"
    return f"{text} {latex_text(rest)}" if rest else text


def _column_width(grid: Grid, column: int) -> float:
    room = _scripts_width(grid, column)
    widths = [_text_width(grid.subheading(column))]
    for row in range(len(grid.rows)):
        value, _, rest = _figure(grid, row, column)
        factor = _BOLD_FACTOR if (row, column) in grid.best else 1
        widths.append(factor * _text_width(value) + room + _text_width(rest))
    return min(max(widths), WIDEST_CELL) + 2 * _PADDING


def _width(grid: Grid, columns: Sequence[int]) -> float:
    total = -2.0 * _PADDING  # there is none at either edge
    for group, members in grid.spans(columns):
        of_columns = sum(_column_width(grid, column) for column in members)
        total += max(of_columns, _text_width(group) + 2 * _PADDING)
    return total


def _column_parts(grid: Grid) -> list[list[int]]:
    """The columns, in the fewest even parts that fit the page. Each starts with the names."""
    figures = range(1, len(grid.header))
    for count in range(1, len(figures) + 1):
        parts = [[0, *part] for part in chunks(figures, math.ceil(len(figures) / count))]
        if all(_width(grid, part) <= PAGE_WIDTH for part in parts):
            return parts
    return [[0, column] for column in figures] or [[0]]


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _header(grid: Grid, columns: Sequence[int]) -> Iterator[str]:
    groups = []
    rules = []
    for group, members in grid.spans(columns):
        groups.append(rf"\multicolumn{{{len(members)}}}{{c}}{{{latex_text(group)}}}")
        if group:
            first = columns.index(members[0]) + 1
            rules.append(rf"\cmidrule(lr){{{first}-{first + len(members) - 1}}}")
    if rules:
        yield _line(groups)
        yield "".join(rules)
    yield _line([_wrapped(grid.subheading(column)) for column in columns])


def _tabular(grid: Grid, rows: Sequence[int], columns: Sequence[int]) -> str:
    alignment = "l" + "r" * (len(columns) - 1)
    lines = [rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}", r"\toprule"]
    lines += [*_header(grid, columns), r"\midrule"]
    for row in rows:
        lines.append(_line([_cell(grid, row, column) for column in columns]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def latex_floats(
    grid: Grid, title: str, caption: str, label: str, notes: Sequence[str] = ()
) -> str:
    """One float, or several if the grid is taller than a page. `notes` become comments."""
    column_parts = _column_parts(grid)
    is_narrow = _width(grid, range(len(grid.header))) <= COLUMN_WIDTH
    environment = "table" if is_narrow else "table*"
    lines_a_row = 2 if any(_text_width(str(row[0])) > WIDEST_CELL for row in grid.rows) else 1
    row_parts = list(chunks(range(len(grid.rows)), MOST_LINES // lines_a_row)) or [[]]
    tabulars = [_tabular(grid, rows, columns) for rows in row_parts for columns in column_parts]
    tabulars_a_float = max(1, MOST_LINES // (lines_a_row * len(row_parts[0]) + _HEADER_LINES))

    lines = [f"% {on_one_line(note)}" for note in notes]
    for number, part in enumerate(chunks(tabulars, tabulars_a_float)):
        lines += [
            rf"\begin{{{environment}}}[tp]",
            rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{_PADDING}pt}}",
            "\n\\par\\medskip\n".join(part),
        ]
        if number == 0:
            lines.append(rf"\caption{{{latex_text(f'{title}. {caption}')}}}")
            lines.append(rf"\label{{tab:{label}}}")
        else:
            lines.append(rf"\caption{{{latex_text(title)}, continued.}}")
        lines.append(rf"\end{{{environment}}}")
    return "\n".join(lines)
