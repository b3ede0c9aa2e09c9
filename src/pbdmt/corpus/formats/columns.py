"""Which of a table's columns, or of a record's keys, holds which language."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pbdmt.corpus.formats.names import columns_are_reversed
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.languages import indices_of_language, is_major
from pbdmt.errors import PbdmtError, listed

SAMPLE_ROWS = 1000
"""A table's layout is judged from this many of its first rows."""
HEADER_WITHIN_ROWS = 12
"""Titles and notes may stand above the header."""
FEWEST_ROWS_TO_JUDGE = 5

_SOURCE_WORDS = {"source", "src", "input", "original"}
_TARGET_WORDS = {"target", "tgt", "trg", "output", "translation", "reference", "ref"}
_TEXT_WORDS = {"text", "sentence", "sentences", "segment", "sent", "phrase", "words", "translation"}
_OTHER_WORDS = {"id", "col", "column", "index", "unnamed", "score"}
_HEADER_WORDS = _SOURCE_WORDS | _TARGET_WORDS | _TEXT_WORDS | _OTHER_WORDS
"""Headers use these words for other things than languages."""

_NO_LETTERS = re.compile(r"[\W\d_]*")
_NUMBER_ID_OR_URL = re.compile(r"[\W\d_]*|\S*\d\S*|\w+://\S*")


class TableRow(NamedTuple):
    line: int
    """The line of the file on which the row starts, counted from 1."""
    cells: list[str]

    @property
    def filled_cells(self) -> int:
        return len([cell for cell in self.cells if cell.strip()])

    @property
    def is_empty(self) -> bool:
        return not "".join(self.cells).strip()


class Layout(NamedTuple):
    header: TableRow | None
    columns: list[int]
    """Each wanted language's column, counted from 0."""


def usual_width(rows: Sequence[TableRow]) -> int:
    """Return the commonest number of cells in a row, and the smaller number in a tie.

    Titles and notes have a single cell, so such rows count only if they are the majority.
    """
    rows_of_width = Counter(len(row.cells) for row in rows)
    if rows_of_width[1] > len(rows) / 2:
        return 1
    wider = sorted(width for width in rows_of_width if width > 1)
    return max(wider, key=lambda width: rows_of_width[width], default=0)


# Columns by their names


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


def _language_part(name: str) -> str:
    """Return the `en` of `text_en`, `Source (en)` or `translation.en`, and other names whole."""
    if ":" in name:  # WMT's XML has `de:translator`
        return name
    words = _words(name)
    if len(words) < 2 or _HEADER_WORDS.isdisjoint(words):
        return name
    # `id` stays, since in `text_id` it may be Indonesian.
    return "-".join(word for word in words if word not in _HEADER_WORDS or word == "id")


def is_row_number(name: str, cells: Sequence[str]) -> bool:
    """Tell whether a column `id`, `no` or `nr` numbers the rows. These are language codes too."""
    if _language_part(name).strip(" .").lower() not in ("id", "no", "nr"):
        return False
    numbers = [cell for cell in cells if _NUMBER_ID_OR_URL.fullmatch(cell.strip())]
    return len(numbers) > len(cells) / 2


def _column_names(header: TableRow, rows: Sequence[TableRow], reading: Reading) -> list[str]:
    """Return a header's cells, with # for that of row numbers, so that it names no language."""
    if reading.hints.columns:
        return header.cells
    width = len(header.cells)
    body = [row.cells for row in rows if row.line > header.line and len(row.cells) >= width]
    names = []
    for column, name in enumerate(header.cells):
        cells_below = [cells[column] for cells in body]
        names.append("#" if is_row_number(name, cells_below) else name)
    return names


def _columns_called(wanted: str, names: Sequence[str]) -> list[int]:
    return [n for n, name in enumerate(names) if name.strip().casefold() == wanted.casefold()]


def _columns_of_side(
    names: Sequence[str], side_words: set[str], other_side_words: set[str]
) -> list[int]:
    """Return the columns whose names give this side and nothing more, such as `source text`."""
    allowed = side_words | (_TEXT_WORDS - other_side_words)
    columns = []
    for column, name in enumerate(names):
        words = set(_words(name))
        if words & side_words and words <= allowed:
            columns.append(column)
    return columns


def candidate_columns(names: Sequence[str], reading: Reading) -> list[list[int]]:
    """Return, for each wanted language, the columns whose names could mean it.

    The names that the user gave count first, then languages' names, then `source` and `target`.
    """
    if reading.hints.columns:
        return [_columns_called(str(wanted), names) for wanted in reading.hints.columns]
    language_parts = [_language_part(name) for name in names]
    by_language = [indices_of_language(code, language_parts) for code in reading.languages]
    if all(by_language):
        return by_language
    # Where columns go by language and a wanted one is missing, `target` is no stand-in for it.
    if any(is_major(_language_part(name)) for name in names if name.lower() not in _HEADER_WORDS):
        return by_language
    by_side = [
        _columns_of_side(names, _SOURCE_WORDS, _TARGET_WORDS),
        _columns_of_side(names, _TARGET_WORDS, _SOURCE_WORDS),
    ]
    return by_side[: len(reading.languages)]


def choose_columns(names: Sequence[str], file: InputFile, reading: Reading) -> list[int]:
    """Return each wanted language's column. It is an error if one has none, or several."""
    columns = []
    wanted_names = reading.hints.columns or reading.languages
    for wanted, candidates in zip(wanted_names, candidate_columns(names, reading), strict=True):
        if len(candidates) != 1:
            how_many = "several" if candidates else "none"
            cause = f"{how_many} of these could be {wanted}: {listed(names)}"
            example = ",".join([*names, "NAME", "NAME"][:2])
            raise reading.unclear(file, cause, "columns", example)
        columns.append(candidates[0])
    choices = zip(reading.languages, columns, strict=True)
    reading.notes.append(", ".join(f"{code} is {names[n].strip()!r}" for code, n in choices))
    return columns


# Finding the header


def _is_language_label(row: TableRow, column: int, rows: Sequence[TableRow]) -> bool:
    """Tell whether a cell that names a language is data, because most in its column do too."""
    label = row.cells[column].strip()
    other_cells = [
        other.cells[column].strip()
        for other in rows
        if other is not row and len(other.cells) > column
    ]
    labels = [cell for cell in other_cells if cell == label or re.fullmatch("[a-z]{2,3}", cell)]
    return len(row.cells) > 2 and label in other_cells and len(labels) > len(other_cells) / 2


def find_header(rows: Sequence[TableRow], reading: Reading) -> TableRow | None:
    """Return the first row that names a column for every wanted language."""
    for row in rows[:HEADER_WITHIN_ROWS]:
        candidates = candidate_columns(_column_names(row, rows, reading), reading)
        if all(candidates) and not _is_language_label(row, candidates[0][0], rows):
            return row
    return None


def looks_like_header(row: TableRow, reading: Reading) -> bool:
    """Tell whether a row holds columns' names, though perhaps not those of the wanted languages."""
    names = [_language_part(cell.strip()) for cell in row.cells if cell.strip()]
    if len(names) < 2:
        return False
    if any(indices_of_language(code, names) for code in reading.languages):
        return True
    has_words = any(_words(cell) for cell in row.cells)
    return has_words and all(is_major(name) or set(_words(name)) <= _HEADER_WORDS for name in names)


# Columns by their content


def _is_mostly_prose(cells: Sequence[str], width: int) -> bool:
    # Of only two columns neither is likely to be an id, so there `B52` counts as text.
    not_prose = _NUMBER_ID_OR_URL if width > 2 else _NO_LETTERS
    others = [cell for cell in cells if not_prose.fullmatch(cell)]
    return len(others) < len(cells) / 2


def _is_repetitive(cells: Sequence[str], row_count: int) -> bool:
    """Tell whether a column holds a label or a credit, whose cells start in only a few ways."""
    starts = {cell[:20] for cell in cells}
    return row_count >= 2 and len(starts) <= max(1, row_count // 10)


def prose_columns(rows: Sequence[TableRow], width: int) -> list[int]:
    """Return the columns that hold sentences, and not numbers, ids, addresses or labels."""
    cells_of = []
    for column in range(width):
        stripped = (row.cells[column].strip() for row in rows)
        cells_of.append([cell for cell in stripped if cell])
    if width == 2 and len(rows) < FEWEST_ROWS_TO_JUDGE:
        is_numbered = all(cell.isdecimal() for cell in cells_of[0])
        if not is_numbered:
            return [0, 1]
    columns = [column for column in range(width) if _is_mostly_prose(cells_of[column], width)]
    if len(columns) <= 2:
        return columns
    return [column for column in columns if not _is_repetitive(cells_of[column], len(rows))]


def _columns_without_header(
    rows: Sequence[TableRow], file: InputFile, reading: Reading
) -> list[int]:
    width = usual_width(rows)
    body = [row for row in rows if len(row.cells) == width]
    body = [row for row in body if row.filled_cells > 1] or body  # a title fills only one
    if reading.hints.skip is None and looks_like_header(body[0], reading):
        wanted = " and ".join(reading.languages)
        cause = (
            f"line {body[0].line} looks like a header, but does not name {wanted}: "
            f"{listed(body[0].cells)}. If it is none, give {reading.option('skip', 0)}"
        )
        raise reading.unclear(file, cause, "columns", "NAME,NAME")

    columns = prose_columns(body, width)
    if len(columns) != len(reading.languages):
        cause = f"it has no header, and {len(columns)} of its {width} columns look like sentences"
        raise reading.unclear(file, cause, "columns", "1,2")
    reason = ""
    if len(columns) == 2 and columns_are_reversed(file.file_name, reading.languages):
        columns.reverse()
        reason = ", as the file's name says"
    choices = zip(reading.languages, columns, strict=True)
    described = ", ".join(f"{code} is column {column + 1}" for code, column in choices)
    reading.notes.append(f"no header: {described}{reason}")
    return columns


# A table's layout


def _layout_by_numbers(rows: Sequence[TableRow], file: InputFile, reading: Reading) -> Layout:
    numbers = [int(number) for number in reading.hints.columns]
    highest = max(numbers)
    widest = max(len(row.cells) for row in rows)
    if highest > widest:
        raise PbdmtError(f"{file} has {widest} columns, so there is no column {highest}.")
    first = next(row for row in rows if len(row.cells) >= highest)
    has_header = reading.hints.skip is None and looks_like_header(first, reading)
    return Layout(first if has_header else None, [number - 1 for number in numbers])


def find_layout(rows: Sequence[TableRow], file: InputFile, reading: Reading) -> Layout:
    """Find a table's header and its languages' columns, from the hints and the first rows."""
    wanted = reading.hints.columns
    if wanted and all(isinstance(column, int) for column in wanted):
        return _layout_by_numbers(rows, file, reading)
    header = find_header(rows, reading)
    if header:
        return Layout(header, choose_columns(_column_names(header, rows, reading), file, reading))
    if wanted:
        width = usual_width(rows)
        first = next(row for row in rows if len(row.cells) == width)
        raise PbdmtError(
            f"{file} has no header with {listed(wanted)}. It starts: {listed(first.cells)}."
        )
    return Layout(None, _columns_without_header(rows, file, reading))
