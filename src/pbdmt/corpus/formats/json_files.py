"""JSON Lines, and one JSON document that holds the whole corpus."""

import json
from collections.abc import Iterator
from typing import Any

from pbdmt.corpus.charsets import checked_lines, decoded
from pbdmt.corpus.formats.base import RecordFormat
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.records import Record, flattened, keyed_by_language
from pbdmt.corpus.input_file import InputFile
from pbdmt.errors import PbdmtError, listed

MAX_BYTES = 500_000_000
"""A document is parsed whole. JSON Lines has no such limit."""

_ARRAY_OF_OBJECTS = r'\[\s*\{\s*"'
_INDENTED_OBJECT = r'\{\s*\n\s*"'
_ONE_LINE_OBJECT_OF_ARRAYS = r'\{"[^"\n]*": ?\[[^\n]*\s*\Z'


class JsonDocument(RecordFormat):
    name = "json"
    signature = rf"\s*({_ARRAY_OF_OBJECTS}|{_INDENTED_OBJECT}|{_ONE_LINE_OBJECT_OF_ARRAYS})"

    def read_records(self, file: InputFile, reading: Reading) -> Iterator[Record]:
        text = _whole_text(file)
        try:
            # A sentence may be just a number, which must keep its spelling.
            document = json.loads(text, parse_int=str, parse_float=str)
            records = [flattened(item) for item in _objects_in(document)]
        except (ValueError, TypeError, RecursionError) as error:
            raise PbdmtError(f"{file} is not a JSON array of records ({error}).") from None
        return keyed_by_language(records, reading)


def _whole_text(file: InputFile) -> str:
    with file.open() as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise PbdmtError(
            f"{file} has over {MAX_BYTES:,} bytes. Save it as JSON Lines, with jq -c '.[]'."
        )
    text = "".join(decoded(iter([content]), file, file.encoding))
    return "\n".join(checked_lines(text.split("\n"), file))


def _objects_in(document: Any) -> list[Any]:
    """Return one object for each row of the corpus, however the document nests them."""
    if not isinstance(document, dict):  # [{"en": ..., "de": ...}, ...]
        return list(document)
    arrays = {key: value for key, value in document.items() if isinstance(value, list)}
    if not arrays:  # {"en": ..., "de": ...}
        return [document]
    if len(arrays) == 1:  # {"data": [{"en": ..., "de": ...}, ...]}
        (array,) = arrays.values()
        return array
    if any(isinstance(item, dict) for array in arrays.values() for item in array):
        raise ValueError(f"it has several arrays: {listed(arrays)}. Save each in a file of its own")
    rows = zip(*arrays.values(), strict=True)  # {"en": [...], "de": [...]}
    return [dict(zip(arrays, row, strict=True)) for row in rows]


class JsonLines(RecordFormat):
    name = "jsonl"
    # Up to three other lines may come first. They are then refused by their number, where
    # otherwise the whole file would be read as a table.
    signature = r'([^\n\t]*\n){0,3}\s*\{\s*"[^\n]*?"\s*:'

    def read_records(self, file: InputFile, reading: Reading) -> Iterator[Record]:
        return keyed_by_language(_records(file, reading), reading)


def _records(file: InputFile, reading: Reading) -> Iterator[Record]:
    for number, line in enumerate(file.lines(), 1):
        if not line.strip():
            reading.skip("empty row")
            continue
        if reading.vetting.is_damaged([line], file, number):
            continue
        try:
            # A sentence may be just a number, which must keep its spelling.
            record = flattened(json.loads(line, parse_int=str, parse_float=str))
        except (ValueError, RecursionError) as error:
            raise PbdmtError(f"{file}, line {number} is not one JSON object ({error}).") from None
        yield record
