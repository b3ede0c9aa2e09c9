"""Which of a table's columns, or of a record's keys, is which language."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from pbdmt.corpus.archives import Place
from pbdmt.corpus.languages import is_major, naming
from pbdmt.corpus.saved.reading import Reading
from pbdmt.corpus.text import flat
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


def chosen(names: Sequence[str], place: Place, reading: Reading) -> list[int]:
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


def find_header(rows: Sequence[Row], reading: Reading) -> Row | None:
    return next((row for row in rows[:HEADER_WITHIN] if all(matches(row.cells, reading))), None)


def _looks_like_names(row: Row, reading: Reading) -> bool:
    cells = [_language_in(cell.strip()) for cell in row.cells if cell.strip()]
    labels = [is_major(cell) or set(_words(cell)) <= _GENERIC for cell in cells]
    ours = any(naming(code, cells) for code in reading.languages)
    return len(cells) > 1 and (ours or (all(labels) and any(map(_words, row.cells))))


def _prose(rows: Sequence[Row], width: int) -> list[int]:
    """Columns that are not numbers, ids or addresses, nor else a label or a credit on each row."""
    columns = {n: [text for row in rows if (text := row.cells[n].strip())] for n in range(width)}
    if width == 2 and len(rows) < 5:
        return [0, 1]
    worded = (_NOT_PROSE if width > 2 else re.compile(r"[\W\d_]*")).fullmatch
    kept = [
        n for n, cells in columns.items() if 2 * sum(map(bool, map(worded, cells))) < len(cells)
    ]
    if len(kept) <= 2:
        return kept
    starts = {n: {cell[:20] for cell in columns[n]} for n in kept}
    return [n for n in kept if len(rows) < 2 or len(starts[n]) > max(1, len(rows) // 10)]


def _without_header(rows: Sequence[Row], place: Place, reading: Reading) -> list[int]:
    width = usual_width(rows)
    body = [row for row in rows if len(row.cells) == width]
    body = [row for row in body if row.filled > 1] or body
    if reading.hints.skip is None and _looks_like_names(body[0], reading):
        wanted = " and ".join(reading.languages)
        cause = (
            f"line {body[0].line} looks like a header, but does not name {wanted}: "
            f"{listed(body[0].cells)}. If it is none, give {reading.option('skip', 0)}"
        )
        raise reading.unclear(place, cause, "columns", ",".join(body[0].cells[:2]))
    if len(columns := _prose(body, width)) != len(reading.languages):
        cause = f"it has no header, and {len(columns)} of its {width} columns look like sentences"
        raise reading.unclear(place, cause, "columns", "1,2")
    backwards = len(columns) == 2 and reading.named_backwards(place)
    columns = columns[::-1] if backwards else columns
    said = ", ".join(
        f"{code} is column {n + 1}" for code, n in zip(reading.languages, columns, strict=True)
    )
    reading.notes.append(f"no header: {said}" + ", as the file's name says" * backwards)
    return columns


def _layout(rows: Sequence[Row], place: Place, reading: Reading) -> tuple[Row | None, list[int]]:
    """The header, if there is one, and each language's column."""
    wanted = reading.hints.columns
    if not wanted or not all(isinstance(column, int) for column in wanted):
        if header := find_header(rows, reading):
            return header, chosen(header.cells, place, reading)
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
    return first if reading.hints.skip is None and _looks_like_names(
        first, reading
    ) else None, columns


def picked(rows: Iterator[Row], place: Place, reading: Reading) -> Iterator[tuple[str, ...]]:
    def filled() -> Iterator[Row]:
        for row in rows:
            if row.line <= (reading.hints.skip or 0) or row.empty:
                reading.skip("empty row" if row.empty else "title or header")
            else:
                yield row

    if not (sample := list(islice(rest := filled(), SAMPLE))):
        return
    header, columns = _layout(sample, place, reading)
    start = header or next((row for row in sample[:HEADER_WITHIN] if row.filled > 1), sample[0])
    width = len(header.cells) if header else max(usual_width(sample), max(columns) + 1)
    for row in chain(sample, rest):
        if row.line < start.line or (header and row.cells == header.cells):
            reading.skip("title or header")
        elif len(row.cells) <= max(columns) or "".join(row.cells[width:]).strip():
            # A stray delimiter may have cut a sentence, and would shift the next.
            reading.skip(f"not {width} columns", row.line)
        else:
            yield tuple(flat(row.cells[n]) for n in columns)
