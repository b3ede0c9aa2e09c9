"""From a table's rows of cells to sentences, whether the table is a text file or a spreadsheet."""

from collections.abc import Iterator
from itertools import chain, islice

from pbdmt.corpus.formats.base import Side
from pbdmt.corpus.formats.columns import (
    HEADER_WITHIN_ROWS,
    SAMPLE_ROWS,
    TableRow,
    find_header,
    find_layout,
    looks_like_header,
    prose_columns,
    usual_width,
)
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.records import keyed_by_language, language_keys, rows_of_records
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.text import Row, single_line
from pbdmt.errors import listed


def _readable_rows(
    rows: Iterator[TableRow], file: InputFile, reading: Reading
) -> Iterator[TableRow]:
    """Leave out, and count, the rows that are empty or damaged, and those that the user skips."""
    lines_to_skip = reading.hints.skip or 0
    for row in rows:
        if row.is_empty:
            reading.skip("empty row")
        elif row.line <= lines_to_skip:
            reading.skip("title or header")
        elif not reading.vetting.is_damaged(row.cells, file, row.line):
            yield row


def _first_row_below_titles(sample: list[TableRow]) -> TableRow:
    for row in sample[:HEADER_WITHIN_ROWS]:
        if row.filled_cells > 1:
            return row
    return sample[0]


def _body(
    sample: list[TableRow],
    rest: Iterator[TableRow],
    header: TableRow | None,
    needed: int,
    reading: Reading,
) -> Iterator[TableRow]:
    """Yield the rows of data whose first `needed` cells are sure to be in their columns."""
    first_line = (header or _first_row_below_titles(sample)).line
    usual = usual_width(sample)
    width = len(header.cells) if header else max(usual, needed)
    has_later_columns = needed < width
    most_cells = max(width, usual)
    for row in chain(sample, rest):
        # A stray delimiter cuts a sentence, and shifts the cells after it. If an empty cell of a
        # later column is all that spills over, only the number of cells shows it.
        spills_text = "".join(row.cells[width:]).strip() != ""
        spills_empty_cell = has_later_columns and len(row.cells) > most_cells
        is_header = header is not None and row.cells == header.cells  # joined files repeat it
        if row.line < first_line or is_header:
            reading.skip("title or header")
        elif len(row.cells) < needed or spills_text or spills_empty_cell:
            reading.skip(f"not {width} columns", row.line)
        else:
            yield row


def _header_with_language_columns(
    sample: list[TableRow], file: InputFile, reading: Reading
) -> TableRow | None:
    """Find a header such as `src_lang, tgt_lang, src, tgt`, under which rows state languages."""
    if reading.hints.columns:
        return None
    for row in sample[:HEADER_WITHIN_ROWS]:
        if len(language_keys(row.cells)) >= len(reading.languages):
            return row
    if language_keys(sample[0].cells) and not find_header(sample, reading):
        cause = f"it states the language of only one column: {listed(sample[0].cells)}"
        raise reading.unclear(file, cause, "columns", "NAME,NAME")
    return None


def rows_of_table(rows: Iterator[TableRow], file: InputFile, reading: Reading) -> Iterator[Row]:
    """Take the wanted languages from a table that holds them all."""
    rest = _readable_rows(rows, file, reading)
    sample = list(islice(rest, SAMPLE_ROWS))
    if not sample:
        return
    header = _header_with_language_columns(sample, file, reading)
    if header:
        body = _body(sample, rest, header, len(header.cells), reading)
        records = (
            dict(zip(header.cells, map(single_line, row.cells), strict=False)) for row in body
        )
        yield from rows_of_records(keyed_by_language(records, reading), file, reading)
        return
    header, columns = find_layout(sample, file, reading)
    for row in _body(sample, rest, header, max(columns) + 1, reading):
        yield tuple(single_line(row.cells[column]) for column in columns)


def side_of_table(rows: Iterator[TableRow], reading: Reading) -> Side | None:
    """Read a table of one language, such as `id,text`. Return None if it holds more than that."""
    rest = (row for row in rows if not row.is_empty)
    sample = list(islice(rest, SAMPLE_ROWS))
    if not sample:
        return None
    width = usual_width(sample)
    body = sample[1:] if looks_like_header(sample[0], reading) else sample
    text_columns = prose_columns([row for row in body if len(row.cells) == width], width)
    if len(text_columns) != 1 or language_keys(sample[0].cells):
        return None
    if len(reading.languages) == 2 and find_header(sample, reading):
        return None
    (text_column,) = text_columns

    def id_and_text(row: TableRow) -> tuple[str, str]:
        if len(row.cells) != width:
            reading.skip(f"not {width} columns", row.line)
            return "", ""  # the row keeps its place, so that the other file stays in step
        row_id = row.cells[0].strip() if text_column > 0 else ""
        return row_id, single_line(row.cells[text_column])

    return map(id_and_text, chain(body, rest))
