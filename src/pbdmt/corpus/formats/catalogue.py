"""The list of formats, and telling which of them a file is in."""

import re
from collections.abc import Mapping

from pbdmt.corpus.charsets import decoded
from pbdmt.corpus.compression import blocks_of
from pbdmt.corpus.formats.base import Format
from pbdmt.corpus.formats.delimited import Delimited, PlainText, is_table
from pbdmt.corpus.formats.json_files import JsonDocument, JsonLines
from pbdmt.corpus.formats.parquet import Parquet
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.spreadsheet import Spreadsheet
from pbdmt.corpus.formats.tmx import Tmx
from pbdmt.corpus.formats.wmt import Sgml, WmtXml
from pbdmt.corpus.formats.xliff import Xliff
from pbdmt.corpus.input_file import InputFile
from pbdmt.errors import PbdmtError, unknown

FORMATS: list[Format] = [
    Spreadsheet(),
    Parquet(),
    Tmx(),
    Xliff(),
    WmtXml(),
    Sgml(),
    JsonDocument(),
    JsonLines(),
    Delimited(),
    PlainText(),
]
"""Where two signatures match a file, the earlier format counts."""

# Files that are refused by name, since their markup would otherwise be taken for sentences.
_UNSUPPORTED_MAGICS = {
    "a PDF": r"%PDF-",
    "an Arrow file": r"ARROW1|\xff\xff\xff\xff",
    "an SQLite database": r"SQLite format",
    "a 7z, RAR or Zstandard archive": r"7z\xbc\xaf|Rar!\x1a|\(\xb5/\xfd",
}
_UNSUPPORTED_SIGNATURES = {
    "an XML file that is neither TMX, XLIFF nor WMT's": r"\s*<\?xml",
    "an HTML page": r"\s*<(!DOCTYPE html|html)\b",
    "a gettext PO file": r'(#[^\n]*\n|\s)*+msg(id|ctxt) "',
    "a subtitle file (SRT or WebVTT)": r"WEBVTT|\s*\d+\s+\d\d:\d\d:\d\d[,.]\d+ -->",
    "an RTF document": r"\{\\rtf",
}
_MAGIC_BYTES = 16


def _unsupported(file: InputFile, description: str) -> PbdmtError:
    return PbdmtError(
        f"{file} is {description}, which pbdmt does not read. Convert it to TSV or TMX."
    )


def _starts_with(pattern: str | None, start: str) -> bool:
    return pattern is not None and bool(re.match(pattern, start, re.DOTALL | re.IGNORECASE))


def _refuse_unsupported(file: InputFile, start: str, patterns: Mapping[str, str]) -> None:
    for description, pattern in patterns.items():
        if _starts_with(pattern, start):
            raise _unsupported(file, description)


def format_by_signature(file: InputFile) -> Format | None:
    """Recognise a file by its start. Plain text and delimited tables have no mark, so give None."""
    with file.open() as stream:
        first_bytes = stream.peek()[:_MAGIC_BYTES].decode("latin-1")
        for candidate in FORMATS:
            if _starts_with(candidate.magic, first_bytes):
                return candidate
        _refuse_unsupported(file, first_bytes, _UNSUPPORTED_MAGICS)

        first_text = next(decoded(blocks_of(stream), file, file.encoding), "")
    for candidate in FORMATS:
        if _starts_with(candidate.signature, first_text):
            return candidate
    _refuse_unsupported(file, first_text, _UNSUPPORTED_SIGNATURES)
    return None


def _format_named(name: str) -> Format:
    by_name = {candidate.name: candidate for candidate in FORMATS}
    if name not in by_name:
        raise unknown("format", name, by_name)
    return by_name[name]


def format_of(file: InputFile, reading: Reading, *, has_all_languages: bool) -> Format:
    """Return the format that the user stated, or else the one that the file shows."""
    if reading.hints.format:
        return _format_named(reading.hints.format)
    recognised = format_by_signature(file)
    if recognised:
        return recognised
    if has_all_languages or is_table(file, reading):
        return Delimited()
    return PlainText()


def is_zipped_document(archive: InputFile) -> bool:
    """Tell whether an archive is really one document, as a spreadsheet is a zip file inside."""
    if not archive.is_zip:
        return False
    names = {file.member for file in archive.members()}
    if any(candidate.zip_members & names for candidate in FORMATS):
        return True
    if "[Content_Types].xml" in names:
        raise _unsupported(archive, "a Word or PowerPoint document")
    return False
