"""Spreadsheets."""

import io
import zipfile

import pytest
from corpus.helpers import PAIRS, pairs, sentences

from pbdmt import PbdmtError


def workbook(*sheets):
    """The least that makes an OpenDocument spreadsheet."""

    def cell(value):
        if isinstance(value, int):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'

    tables = "".join(
        f'<table:table table:name="S{number}">'
        + "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in cells)
        + "</table:table>"
        for number, cells in enumerate(sheets, 1)
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f"<office:document-content>{tables}</office:document-content>")
    return file.getvalue()


def test_spreadsheets():
    cells = [("de", "en"), *sentences("de", "en"), (7, 7)]
    assert pairs(workbook([], cells)) == [*PAIRS, ("7", "7")]
    with pytest.raises(PbdmtError, match=r"which sheet.*--members S1"):
        pairs(workbook(cells, cells[:2]))
    assert pairs(workbook(cells, cells[:2]), members="S2") == PAIRS[:1]
