"""Plain text, TSV, CSV and their kin: the delimiter, and whether quotes are syntax or text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from pbdmt.corpus.charsets import MAX_LINE_CHARACTERS
from pbdmt.corpus.formats.base import Format, Side
from pbdmt.corpus.formats.columns import SAMPLE_ROWS, TableRow, find_header, usual_width
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.tables import rows_of_table, side_of_table
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.text import Row, single_line
from pbdmt.errors import PbdmtError

DELIMITERS = {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|", "bars": "|||"}
_DELIMITER_NAMES = {delimiter: name for name, delimiter in DELIMITERS.items()}
_NEVER_PUNCTUATION = ("\t", "|||")

EVEN_PERCENT = 90
"""A delimiter must cut at least this percentage of the rows into equally many cells."""
TITLE_ROWS = 2
"""This many more rows may be uneven, for a title."""
DELIMITED_SHARE = 0.8
"""A file that could be plain text is a table if more than this share of lines has the delimiter."""

_QUOTED_CELL = r'"[^"]*(?:""[^"]*)*"'
_TSV_CELL = re.compile(rf'(?:{_QUOTED_CELL}|[^"\t]*)(?=\t|\Z)')
"""A cell as a spreadsheet writes it: wholly in quotation marks, or without any."""


class Delimited(Format):
    """Such a table has no signature: `is_table` tells it from plain text."""

    name = "table"

    def read_rows(self, file: InputFile, reading: Reading) -> Iterator[Row]:
        return rows_of_table(_table_rows(file, reading), file, reading)

    def read_side(self, file: InputFile, reading: Reading) -> Side | None:
        if reading.hints.columns:  # the user named a column for every language
            return None
        return side_of_table(_table_rows(file, reading), reading)


def _split(lines: Iterable[str], delimiter: str) -> Iterator[TableRow]:
    """Cut lines at every delimiter, taking quotation marks for text."""
    for number, line in enumerate(lines, 1):
        yield TableRow(number, line.split(delimiter))


def _parse_csv(lines: Iterable[str], delimiter: str, *, strict: bool) -> Iterator[TableRow]:
    """Cut lines into cells, of which those in quotation marks may hold delimiters and breaks."""
    csv.field_size_limit(max(MAX_LINE_CHARACTERS, csv.field_size_limit()))
    # The csv module would end a row at a CR, and refuse spaces after the last quotation mark.
    tidied = (line.replace("\r", " ").rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(tidied, delimiter=delimiter, strict=strict, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            yield TableRow(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(
            f"the quotation marks from line {number} on do not enclose whole cells"
        ) from error


# The delimiter


def _cuts_evenly(delimiter: str, rows: Sequence[TableRow], lines: Sequence[str]) -> bool:
    """Tell whether a delimiter gives nearly all rows the same width, and is not punctuation."""
    width = usual_width(rows)
    if width < 2:
        return False
    even_rows = len([row for row in rows if len(row.cells) == width])
    excused_rows = TITLE_ROWS if even_rows > TITLE_ROWS else 0
    if 100 * (even_rows + excused_rows) < EVEN_PERCENT * len(rows):
        return False
    # In prose a space follows a comma. After a delimiter there is none.
    unspaced = re.compile(rf"{re.escape(delimiter)}\S")
    unspaced_lines = [line for line in lines if unspaced.search(line)]
    return len(unspaced_lines) >= even_rows / 2


def _find_delimiter(file: InputFile, sample: Sequence[str], reading: Reading) -> str:
    if reading.hints.delimiter:
        return DELIMITERS.get(reading.hints.delimiter, reading.hints.delimiter)
    excel_declaration = re.fullmatch("sep=(.)", sample[0])
    if excel_declaration:
        return excel_declaration[1]

    lines = [line for line in sample if line.strip()]
    for delimiter in _NEVER_PUNCTUATION:
        lines_with_it = [line for line in lines if delimiter in line]
        if len(lines_with_it) >= len(lines) / 2:
            return delimiter

    candidates = []
    for delimiter in "\t,;|":
        rows = [row for row in _parse_csv(sample, delimiter, strict=False) if not row.is_empty]
        if find_header(rows, reading):
            return delimiter
        if _cuts_evenly(delimiter, rows, lines):
            candidates.append(delimiter)
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        cause = f"both {candidates[0]!r} and {candidates[1]!r} cut it into even columns"
    else:
        cause = (
            "no delimiter cuts it into columns. If it is one language, give the other's file too"
        )
    raise reading.unclear(file, cause, "delimiter", "semicolon")


def is_table(file: InputFile, reading: Reading) -> bool:
    """Tell a table from plain text, in which too a line may have a tab or a comma."""
    sample = list(islice(file.lines(), SAMPLE_ROWS))
    lines = [line.strip() for line in sample if line.strip()]
    if len(lines) < 2:
        return False
    try:
        delimiter = _find_delimiter(file, sample, reading)
    except PbdmtError:
        return False
    delimited_lines = [line for line in lines if delimiter in line]
    return len(delimited_lines) > DELIMITED_SHARE * len(lines)


# Quotation marks in TSV. Most corpora have them as text, but a spreadsheet adds its own.


@dataclass
class _QuotingEvidence:
    """Counts of a TSV's cells. Unquoted ones count only if they have letters."""

    quoted: int = 0
    quoted_with_comma: int = 0
    unquoted: int = 0
    unquoted_with_comma: int = 0
    is_needed: bool = False
    """Whether some cell could not have been written without its quotation marks."""

    def add(self, cell: str, has_uneven_lines: bool) -> None:
        if cell.startswith('"'):
            self.quoted += 1
            if "," in cell:
                self.quoted_with_comma += 1
            has_escaped_mark = '"' in cell[1:-1]
            # If each line is a whole row, then a quotation merely runs over several sentences.
            has_separator = has_uneven_lines and ("\t" in cell or "\n" in cell)
            if has_escaped_mark or has_separator:
                self.is_needed = True
        elif any(map(str.isalpha, cell)):
            self.unquoted += 1
            if "," in cell:
                self.unquoted_with_comma += 1

    @property
    def shows_a_spreadsheet(self) -> bool:
        quotes_every_cell = self.quoted > 2 and self.unquoted == 0
        quotes_exactly_the_commas = (  # as Excel does
            self.quoted > 4
            and self.quoted_with_comma == self.quoted
            and self.unquoted_with_comma == 0
        )
        return self.is_needed or quotes_every_cell or quotes_exactly_the_commas


def _lines_until_quotes_close(first: str, later: Iterator[str]) -> list[str]:
    lines = [first]
    marks = first.count('"')
    while marks % 2 == 1 and len(lines) < SAMPLE_ROWS:
        line = next(later, None)
        if line is None:
            break
        lines.append(line)
        marks += line.count('"')
    return lines


def _tsv_is_quoted(lines: Iterator[str], width: int) -> bool:
    """Tell whether every quotation mark in a TSV could be a spreadsheet's, and some must be."""
    evidence = _QuotingEvidence()
    for first in lines:
        lines_of_row = _lines_until_quotes_close(first, lines)
        has_uneven_lines = any(line.count("\t") + 1 != width for line in lines_of_row)
        row = "\n".join(lines_of_row)
        position = 0
        while position < len(row):
            cell = _TSV_CELL.match(row, position)
            if not cell:
                return False
            evidence.add(cell[0], has_uneven_lines)
            position = cell.end() + 1
    return evidence.shows_a_spreadsheet


def _quotes_enclose_cells(
    file: InputFile, sample: Sequence[str], delimiter: str, reading: Reading
) -> bool:
    if delimiter == "\t" and not reading.hints.quotes:
        width = usual_width([row for row in _split(sample, delimiter) if not row.is_empty])
        return _tsv_is_quoted(file.lines(), width)
    return len(delimiter) == 1 and reading.hints.quotes != "text"


def _table_rows(file: InputFile, reading: Reading) -> Iterator[TableRow]:
    sample = list(islice(file.lines(), SAMPLE_ROWS))
    if not "".join(sample).strip():
        return
    delimiter = _find_delimiter(file, sample, reading)
    if _quotes_enclose_cells(file, sample, delimiter, reading):
        quotes = "cells"
        rows = _parse_csv(file.lines(), delimiter, strict=True)
    else:
        quotes = "text"
        rows = _split(file.lines(), delimiter)
    name = _DELIMITER_NAMES.get(delimiter, repr(delimiter))
    reading.notes.append(f"{file}: a table; delimiter: {name}; quotes: {quotes}")
    try:
        if sample[0] == f"sep={delimiter}":  # Excel's declaration is no row
            next(rows)
        yield from rows
    except csv.Error as error:
        raise reading.unclear(file, str(error), "quotes", "text") from None


class PlainText(Format):
    name = "text"

    def read_side(self, file: InputFile, reading: Reading) -> Side:
        return (("", single_line(line)) for line in file.lines())
