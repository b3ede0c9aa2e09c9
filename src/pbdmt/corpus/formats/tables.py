"""From a table's rows to sentences, once `columns.py` has found where they are."""

from collections.abc import Iterator
from itertools import chain, islice

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.formats.columns import (
    HEADER_WITHIN,
    SAMPLE,
    Row,
    find_header,
    layout,
    looks_like_names,
    prose_columns,
    usual_width,
)
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.records import by_stated_language, language_columns, named
from pbdmt.corpus.text import flat
from pbdmt.errors import listed


def _filled(rows: Iterator[Row], place: InputFile, reading: Reading) -> Iterator[Row]:
    for row in rows:
        if row.empty:
            reading.skip("empty row")
        elif row.line <= (reading.hints.skip or 0):
            reading.skip("title or header")
        elif not reading.vetting.is_damaged(row.cells, place, row.line):
            yield row


def _body(
    sample: list[Row], rest: Iterator[Row], header: Row | None, needed: int, reading: Reading
) -> Iterator[Row]:
    """The rows whose first `needed` cells are sure to be in their columns."""
    start = header or next((row for row in sample[:HEADER_WITHIN] if row.filled > 1), sample[0])
    usual = usual_width(sample)
    width = len(header.cells) if header else max(usual, needed)
    for row in chain(sample, rest):
        # A stray delimiter cuts a sentence, and shifts the next. If an empty cell of a later
        # column is all that spills over, only the number of cells shows it.
        spills = bool("".join(row.cells[width:]).strip())
        shifted = needed < width and len(row.cells) > max(width, usual)
        if row.line < start.line or (header and row.cells == header.cells):
            reading.skip("title or header")
        elif len(row.cells) < needed or spills or shifted:
            reading.skip(f"not {width} columns", row.line)
        else:
            yield row


def _header_of_stated_languages(sample: list[Row], reading: Reading) -> Row | None:
    if reading.hints.columns:
        return None
    wanted = len(reading.languages)
    return next(
        (r for r in sample[:HEADER_WITHIN] if len(language_columns(r.cells)) >= wanted), None
    )


def picked(rows: Iterator[Row], place: InputFile, reading: Reading) -> Iterator[tuple[str, ...]]:
    rest = _filled(rows, place, reading)
    if not (sample := list(islice(rest, SAMPLE))):
        return
    if header := _header_of_stated_languages(sample, reading):
        body = _body(sample, rest, header, len(header.cells), reading)
        units = (dict(zip(header.cells, map(flat, row.cells), strict=False)) for row in body)
        yield from named(by_stated_language(units, reading), place, reading)
        return
    if (
        not reading.hints.columns
        and language_columns(sample[0].cells)
        and not find_header(sample, reading)
    ):
        cause = f"it states the language of only one column: {listed(sample[0].cells)}"
        raise reading.unclear(place, cause, "columns", "NAME,NAME")
    header, columns = layout(sample, place, reading)
    for row in _body(sample, rest, header, max(columns) + 1, reading):
        yield tuple(flat(row.cells[n]) for n in columns)


def only_column(rows: Iterator[Row], reading: Reading) -> Iterator[tuple[str, str]] | None:
    """Each row's id and text, of a table such as `id,text`. None if it has more text than that."""
    rest = (row for row in rows if not row.empty)
    sample = list(islice(rest, SAMPLE))
    width = usual_width(sample)
    has_header = bool(sample) and looks_like_names(sample[0], reading)
    body = sample[1:] if has_header else sample
    columns = prose_columns([row for row in body if len(row.cells) == width], width)
    if len(columns) != 1 or language_columns(sample[0].cells):
        return None
    if len(reading.languages) == 2 and find_header(sample, reading):
        return None
    (column,) = columns

    def cells(row: Row) -> tuple[str, str]:
        if len(row.cells) != width:  # it keeps its place, so that the other file stays in step
            reading.skip(f"not {width} columns", row.line)
            return "", ""
        return row.cells[0].strip() if column else "", flat(row.cells[column])

    return map(cells, chain(body, rest))
