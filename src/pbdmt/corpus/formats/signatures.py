"""A file's format, from how it starts. One that we do not read is refused by its name."""

import re
from typing import get_args

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.streams import recoded
from pbdmt.errors import PbdmtError
from pbdmt.study.reading import Format

_PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*+"
_BINARY = {
    "spreadsheet": r"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": r"PAR1[\x00-\x1f]",
    "a PDF": r"%PDF-",
    "an Arrow file": r"ARROW1|\xff\xff\xff\xff",
    "an SQLite database": r"SQLite format",
    "a 7z, RAR or Zstandard archive": r"7z\xbc\xaf|Rar!\x1a|\(\xb5/\xfd",
}
_TEXT = {
    "tmx": _PROLOGUE + r"<(\w+:)?tmx\b",
    "xliff": _PROLOGUE + r"<(\w+:)?xliff\b",
    "wmt_xml": _PROLOGUE + r"<dataset\b",
    "sgml": _PROLOGUE + r"<(srcset|refset|tstset|mteval|doc|seg)\b",
    "json": r'\s*(\[\s*\{\s*"|\{\s*\n\s*"|\{"[^"\n]*": ?\[[^\n]*\s*\Z)',
    "jsonl": r'([^\n\t]*\n){0,3}\s*\{\s*"[^\n]*?"\s*:',
    "an XML file that is neither TMX, XLIFF nor WMT's": r"\s*<\?xml",
    "an HTML page": r"\s*<(!DOCTYPE html|html)\b",
    "a gettext PO file": r'(#[^\n]*\n|\s)*+msg(id|ctxt) "',
    "a subtitle file (SRT or WebVTT)": r"WEBVTT|\s*\d+\s+\d\d:\d\d:\d\d[,.]\d+ -->",
    "an RTF document": r"\{\\rtf",
}


def _first_match(start: str, signatures: dict[str, str]) -> str | None:
    flags = re.DOTALL | re.IGNORECASE
    return next((name for name, s in signatures.items() if re.match(s, start, flags)), None)


def format_of(place: InputFile, encoding: str | None = None) -> str | None:
    """None for plain text and for delimited tables, which have no signature."""
    with place.open() as stream:
        found = _first_match(stream.peek()[:16].decode("latin-1"), _BINARY)
        if not found:
            start = recoded(stream, place, encoding).read(2**16)
            found = _first_match(start.decode("utf-8-sig", "replace"), _TEXT)
    if found and found not in get_args(Format):
        raise not_read(place, found)
    return found


def not_read(place: InputFile, kind: str) -> PbdmtError:
    return PbdmtError(f"{place} is {kind}, which pbdmt does not read. Convert it to TSV or TMX.")
