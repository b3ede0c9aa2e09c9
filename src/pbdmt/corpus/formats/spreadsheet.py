"""Excel's and OpenDocument's spreadsheets."""

import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pbdmt.corpus.compression import check_expansion
from pbdmt.corpus.formats.base import Format, seekable_copy
from pbdmt.corpus.formats.columns import TableRow
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.tables import rows_of_table
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.text import Row
from pbdmt.errors import PbdmtError, listed

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


class Spreadsheet(Format):
    name = "spreadsheet"
    magic = r"PK\x03\x04|\xd0\xcf\x11\xe0"  # a zip file, or the container of an old .xls
    zip_members = frozenset({"xl/workbook.xml", "xl/workbook.bin", "content.xml"})

    def read_rows(self, file: InputFile, reading: Reading) -> Iterator[Row]:
        return rows_of_table(_table_rows(file, reading), file, reading)


def _filled_sheets(file: InputFile) -> dict[str, "CalamineSheet"]:
    from python_calamine import CalamineError, CalamineWorkbook

    with seekable_copy(file) as copy:
        try:
            if zipfile.is_zipfile(copy):
                unpacked_bytes = sum(entry.file_size for entry in zipfile.ZipFile(copy).infolist())
                check_expansion(file, file.path.stat().st_size, unpacked_bytes)
            copy.seek(0)
            book = CalamineWorkbook.from_filelike(copy)
            sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
        except (CalamineError, zipfile.BadZipFile) as error:
            raise PbdmtError(f"{file} cannot be read as a spreadsheet ({error}).") from None
    return {name: sheet for name, sheet in sheets.items() if sheet.height}


def _choose_sheet(names: list[str], file: InputFile, reading: Reading) -> str:
    candidates = names
    # For a spreadsheet within an archive, `members` has named the file, and so names no sheet.
    if reading.hints.members and file.member is None:
        candidates = [name for name in names if name in reading.hints.members]
    if len(candidates) != 1:
        cause = f"it is not clear which sheet holds the text. It has: {listed(names)}"
        raise reading.unclear(file, cause, "members", names[0])
    return candidates[0]


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():  # a sheet keeps 7 as 7.0
        return str(int(cell))
    return str(cell)


def _table_rows(file: InputFile, reading: Reading) -> Iterator[TableRow]:
    sheets = _filled_sheets(file)
    if not sheets:
        return
    name = _choose_sheet(list(sheets), file, reading)
    reading.notes.append(f"{file}: a spreadsheet; sheet: {name}")
    for number, cells in enumerate(sheets[name].to_python(skip_empty_area=False), 1):
        yield TableRow(number, [_cell_text(cell) for cell in cells])
