"""A table's lines as rows of cells: its delimiter, and whether its quotation marks are syntax."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.formats.columns import SAMPLE, Row, find_header, usual_width
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.streams import MAX_LINE_BYTES
from pbdmt.errors import PbdmtError

NAMES = {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|", "bars": "|||"}
_QUOTED = r'"[^"]*(?:""[^"]*)*"'
_CELL = re.compile(f'(?:{_QUOTED}|[^"\\t]*)(?=\\t|\\Z)')


def _rows(lines: Iterable[str], delimiter: str, quoted: bool, strict: bool = True) -> Iterator[Row]:
    if not quoted:
        yield from (Row(n, line.split(delimiter)) for n, line in enumerate(lines, 1))
        return
    csv.field_size_limit(max(MAX_LINE_BYTES, csv.field_size_limit()))
    whole = (line.replace("\r", " ").rstrip(" ") + "\n" for line in lines)
    reader, number = csv.reader(whole, delimiter=delimiter, strict=strict, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield Row(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(
            f"the quotation marks from line {number} on do not enclose whole cells"
        ) from error


def _delimiter(place: InputFile, sample: Sequence[str], reading: Reading) -> str:
    """The one that cuts nearly all rows alike, or else the one that finds a header."""
    if said := reading.hints.delimiter:
        return NAMES.get(said, said)
    if stated := re.fullmatch("sep=(.)", sample[0]):  # Excel's
        return stated[1]
    filled = [line for line in sample if line.strip()]
    for sure in ("\t", "|||"):  # these are not punctuation
        if 2 * sum(sure in line for line in filled) >= len(filled):
            return sure
    even = []
    for delimiter in "\t,;|":
        rows = [row for row in _rows(sample, delimiter, True, False) if not row.empty]
        if find_header(rows, reading):
            return delimiter
        width = usual_width(rows)
        body = [row for row in rows if len(row.cells) == width]
        if width > 1 and 10 * (len(body) + 2 * (len(body) > 2)) >= 9 * len(rows):  # but for a title
            # In prose a space follows a comma. After a delimiter there is none.
            bare = sum(bool(re.search(f"{re.escape(delimiter)}\\S", line)) for line in filled)
            even += [delimiter] * (2 * bare >= len(body))
    if len(even) == 1:
        return even[0]
    cause = (
        f"both {even[0]!r} and {even[1]!r} cut it into even columns"
        if even
        else "no delimiter cuts it into columns. If it is one language, give the other's file too"
    )
    raise reading.unclear(place, cause, "delimiter", "semicolon")


def _tabs_are_quoted(lines: Iterator[str], width: int) -> bool:
    """Quotation marks are text, unless every one in the file is a spreadsheet's, and it shows."""
    seen = Counter[str]()
    for line in lines:
        parts, marks = [line], line.count('"')
        while marks % 2 and len(parts) < SAMPLE and (more := next(lines, None)) is not None:
            parts.append(more)
            marks += more.count('"')
        record, start = "\n".join(parts), 0
        uneven = any(part.count("\t") + 1 != width for part in parts)
        while start < len(record):
            if not (found := _CELL.match(record, start)):
                return False
            cell, start = found[0], found.end() + 1
            if cell.startswith('"'):
                seen["quoted"] += 1
                seen["needed"] += '"' in cell[1:-1] or (uneven and ("\t" in cell or "\n" in cell))
                seen["with a comma"] += "," in cell
            elif any(map(str.isalpha, cell)):
                seen["bare"] += 1
                seen["bare with a comma"] += "," in cell
    everywhere = seen["quoted"] > 2 and not seen["bare"]
    as_excel = seen["quoted"] == seen["with a comma"] > 4 and not seen["bare with a comma"]
    return bool(seen["needed"]) or everywhere or as_excel


def is_table(place: InputFile, reading: Reading, file: int) -> bool:
    """Rather than plain text, in which too a line may have a tab or a comma."""
    sample = list(islice(reading.lines(place, file), SAMPLE))
    filled = [line.strip() for line in sample if line.strip()]
    try:
        delimiter = _delimiter(place, sample, reading) if len(filled) > 1 else None
    except PbdmtError:
        return False
    return delimiter is not None and sum(delimiter in line for line in filled) > 0.8 * len(filled)


def table_rows(place: InputFile, reading: Reading, file: int = 0) -> Iterator[Row]:
    hints, sample = reading.hints, list(islice(reading.lines(place, file), SAMPLE))
    if not "".join(sample).strip():
        return
    delimiter = _delimiter(place, sample, reading)
    quoted = len(delimiter) == 1 and hints.quotes != "text"
    if delimiter == "\t" and not hints.quotes:
        width = usual_width([row for row in _rows(sample, delimiter, False) if not row.empty])
        quoted = _tabs_are_quoted(reading.lines(place, file), width)
    name = next((name for name, known in NAMES.items() if known == delimiter), repr(delimiter))
    reading.notes.append(
        f"{place}: a table; delimiter: {name}; quotes: {'cells' if quoted else 'text'}"
    )
    try:
        yield from islice(
            _rows(reading.lines(place, file), delimiter, quoted),
            sample[0] == f"sep={delimiter}",
            None,
        )
    except csv.Error as error:
        raise reading.unclear(place, str(error), "quotes", "text") from None
