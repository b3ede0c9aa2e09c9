"""JSON Lines: one JSON object on each line."""

import json
from collections.abc import Iterator

from pbdmt.corpus.formats.base import RecordFormat
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.records import Record, flattened, keyed_by_language
from pbdmt.corpus.input_file import InputFile
from pbdmt.errors import PbdmtError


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
