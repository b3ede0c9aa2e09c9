"""Which of a table's columns, or of a record's keys, is which language."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.formats.names import columns_backwards
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.languages import is_major, naming
from pbdmt.errors import PbdmtError, listed

SAMPLE = 1000
"""The first rows, from which a file's layout is judged."""
HEADER_WITHIN = 12

_ROLES = (
    {"source", "src", "input", "original"},
    {"target", "tgt", "trg", "output", "translation", "reference", "ref"},
)
_FILLERS = {"text", "sentence", "sentences", "segment", "sent", "phrase", "words", "translation"}
_GENERIC = _FILLERS.union(*_ROLES, {"id", "col", "column", "index", "unnamed", "score"})
_NOT_PROSE = re.compile(r"[\W\d_]*|\S*\d\S*|\w+://\S*")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def empty(self) -> bool:
        return not "".join(self.cells).strip()


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return (
        max(widths, key=lambda width: (widths[width] * (width > 1), -width), default=0)
        if 2 * widths[1] <= len(rows)
        else 1
    )


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


def _language_in(name: str) -> str:
    """`en` of `text_en`, `Source (en)` or `translation.en`."""
    if ":" not in name and len(words := _words(name)) > 1 and not _GENERIC.isdisjoint(words):
        return "-".join(word for word in words if word not in _GENERIC - {"id"})
    return name


def is_counter(name: str, cells: Sequence[str]) -> bool:
    """`id`, `no` and `nr` are languages' codes too, but not over numbers."""
    if _language_in(name).strip(" .").lower() not in ("id", "no", "nr"):
        return False
    return 2 * sum(bool(_NOT_PROSE.fullmatch(cell.strip())) for cell in cells) > len(cells)


def _names(header: Row, rows: Sequence[Row], reading: Reading) -> list[str]:
    """A header's cells, with a counter's as # so that it passes for no language."""
    if reading.hints.columns:
        return header.cells
    below = [r.cells for r in rows if r.line > header.line and len(r.cells) >= len(header.cells)]
    return [
        "#" if is_counter(name, [c[n] for c in below]) else name
        for n, name in enumerate(header.cells)
    ]


def matches(names: Sequence[str], reading: Reading) -> list[list[int]]:
    """For each language, the names that could be its. Codes come before `source` and `target`."""
    if wanted := reading.hints.columns:
        folded = [name.strip().casefold() for name in names]
        return [[n for n, name in enumerate(folded) if name == str(w).casefold()] for w in wanted]
    found = [naming(code, [_language_in(name) for name in names]) for code in reading.languages]
    if all(found) or any(
        is_major(_language_in(name)) for name in names if name.lower() not in _GENERIC
    ):
        return found
    words = [set(_words(name)) for name in names]
    return [
        [n for n, own in enumerate(words) if own & role and own <= role | _FILLERS - other]
        for role, other in zip(_ROLES, _ROLES[::-1], strict=True)
    ][: len(found)]


def chosen(names: Sequence[str], place: InputFile, reading: Reading) -> list[int]:
    found, example = matches(names, reading), ",".join([*names, "NAME", "NAME"][:2])
    for wanted, own in zip(reading.hints.columns or reading.languages, found, strict=True):
        if len(own) != 1:
            cause = f"{'several' if own else 'none'} of these could be {wanted}: {listed(names)}"
            raise reading.unclear(place, cause, "columns", example)
    columns = [own[0] for own in found]
    said = (
        f"{code} is {names[n].strip()!r}"
        for code, n in zip(reading.languages, columns, strict=True)
    )
    reading.notes.append(", ".join(said))
    return columns


def _is_label(row: Row, column: int, rows: Sequence[Row]) -> bool:
    """This cell names a language, but so do most in its column: each row states its own."""
    name = row.cells[column].strip()
    others = [r.cells[column].strip() for r in rows if r is not row and len(r.cells) > column]
    codes = sum(cell == name or bool(re.fullmatch("[a-z]{2,3}", cell)) for cell in others)
    return len(row.cells) > 2 and name in others and 2 * codes > len(others)


def find_header(rows: Sequence[Row], reading: Reading) -> Row | None:
    for row in rows[:HEADER_WITHIN]:
        found = matches(_names(row, rows, reading), reading)
        if all(found) and not _is_label(row, found[0][0], rows):
            return row
    return None


def looks_like_names(row: Row, reading: Reading) -> bool:
    cells = [_language_in(cell.strip()) for cell in row.cells if cell.strip()]
    labels = [is_major(cell) or set(_words(cell)) <= _GENERIC for cell in cells]
    ours = any(naming(code, cells) for code in reading.languages)
    return len(cells) > 1 and (ours or (all(labels) and any(map(_words, row.cells))))


def prose_columns(rows: Sequence[Row], width: int) -> list[int]:
    """Columns that are not numbers, ids or addresses, nor else a label or a credit on each row."""
    columns = {n: [text for row in rows if (text := row.cells[n].strip())] for n in range(width)}
    if width == 2 and len(rows) < 5 and not all(map(str.isdecimal, columns[0])):
        return [0, 1]
    worded = (_NOT_PROSE if width > 2 else re.compile(r"[\W\d_]*")).fullmatch
    kept = [
        n for n, cells in columns.items() if 2 * sum(map(bool, map(worded, cells))) < len(cells)
    ]
    if len(kept) <= 2:
        return kept
    starts = {n: {cell[:20] for cell in columns[n]} for n in kept}
    return [n for n in kept if len(rows) < 2 or len(starts[n]) > max(1, len(rows) // 10)]


def _without_header(rows: Sequence[Row], place: InputFile, reading: Reading) -> list[int]:
    width = usual_width(rows)
    body = [row for row in rows if len(row.cells) == width]
    body = [row for row in body if row.filled > 1] or body
    if reading.hints.skip is None and looks_like_names(body[0], reading):
        wanted = " and ".join(reading.languages)
        cause = (
            f"line {body[0].line} looks like a header, but does not name {wanted}: "
            f"{listed(body[0].cells)}. If it is none, give {reading.option('skip', 0)}"
        )
        raise reading.unclear(place, cause, "columns", "NAME,NAME")
    if len(columns := prose_columns(body, width)) != len(reading.languages):
        cause = f"it has no header, and {len(columns)} of its {width} columns look like sentences"
        raise reading.unclear(place, cause, "columns", "1,2")
    backwards = len(columns) == 2 and columns_backwards(place.file_name, reading.languages)
    columns = columns[::-1] if backwards else columns
    said = ", ".join(
        f"{code} is column {n + 1}" for code, n in zip(reading.languages, columns, strict=True)
    )
    reading.notes.append(f"no header: {said}" + ", as the file's name says" * backwards)
    return columns


def layout(rows: Sequence[Row], place: InputFile, reading: Reading) -> tuple[Row | None, list[int]]:
    """The header, if there is one, and each language's column."""
    wanted = reading.hints.columns
    if not wanted or not all(isinstance(column, int) for column in wanted):
        if header := find_header(rows, reading):
            return header, chosen(_names(header, rows, reading), place, reading)
        if wanted:
            names = next(row.cells for row in rows if len(row.cells) == usual_width(rows))
            raise PbdmtError(
                f"{place} has no header with {listed(wanted)}. It starts: {listed(names)}."
            )
        return None, _without_header(rows, place, reading)
    columns, widest = [int(column) - 1 for column in wanted], max(len(row.cells) for row in rows)
    if max(columns) >= widest:
        raise PbdmtError(f"{place} has {widest} columns, so there is no column {max(columns) + 1}.")
    first = next(row for row in rows if len(row.cells) > max(columns))
    return first if reading.hints.skip is None and looks_like_names(
        first, reading
    ) else None, columns
