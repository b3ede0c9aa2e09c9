"""Spreadsheets and Parquet, which their libraries read."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.formats.columns import Row
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.streams import FREE_BYTES, MAX_EXPANSION, too_large
from pbdmt.errors import PbdmtError, listed


@contextmanager
def _seekable(place: InputFile) -> Iterator[IO[bytes]]:
    """Both formats are read from their end, and a place may be compressed."""
    with place.open() as stream, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def _check_size(place: InputFile, unpacked: int) -> None:
    if unpacked > max(FREE_BYTES, MAX_EXPANSION * place.path.stat().st_size):
        raise too_large(place)


def _text(cell: object) -> str:
    """A sheet has no integers: it keeps 7 as 7.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def sheet_rows(place: InputFile, reading: Reading) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    with _seekable(place) as file:
        try:
            if zipfile.is_zipfile(file):
                _check_size(place, sum(i.file_size for i in zipfile.ZipFile(file).infolist()))
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
            sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
        except (CalamineError, zipfile.BadZipFile) as error:
            raise PbdmtError(f"{place} cannot be read as a spreadsheet ({error}).") from None
    filled = [name for name, sheet in sheets.items() if sheet.height]
    asked = reading.hints.members if place.member is None else ()
    chosen = [name for name in filled if name in asked or not asked]
    if not filled:
        return
    if len(chosen) != 1:
        cause = f"it is not clear which sheet holds the text. It has: {listed(filled)}"
        raise reading.unclear(place, cause, "members", filled[0])
    reading.notes.append(f"{place}: a spreadsheet; sheet: {chosen[0]}")
    for number, cells in enumerate(sheets[chosen[0]].to_python(skip_empty_area=False), 1):
        yield Row(number, [_text(cell) for cell in cells])


def parquet_records(place: InputFile) -> Iterator[dict[str, Any]]:
    from pyarrow import ArrowException, parquet  # slow to import

    with _seekable(place) as file:
        try:
            table = parquet.ParquetFile(file)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            _check_size(place, sum(group.total_byte_size for group in groups))
            for batch in table.iter_batches(1000):
                yield from batch.to_pylist()
        except (ArrowException, OSError, UnicodeError) as error:
            raise PbdmtError(f"{place} cannot be read as Parquet ({error}).") from None
