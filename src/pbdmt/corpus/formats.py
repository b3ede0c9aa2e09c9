"""One language's sentences from tables and markup. A missing one is empty, to stay aligned."""

import html
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from pbdmt.corpus.archives import streams
from pbdmt.corpus.text import decode_lines
from pbdmt.errors import PbdmtError
from pbdmt.study.specs import Extract

_SEGMENT = re.compile(r"<seg\b[^>]*>(.*?)</seg>", re.DOTALL | re.IGNORECASE)
_TED_TAG = re.compile(r"\s*</?(url|talkid|keywords|speaker|reviewer|translator|doc)\b")
_XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def _flat(text: str) -> str:
    return re.sub(r"\s*[\n\t]\s*", " ", text).strip()


def _segments(lines: Iterable[str]) -> Iterator[str]:
    """WMT's SGML is not XML: an ampersand stands for itself. It holds small test sets."""
    text = "\n".join(lines)
    is_xml = text.lstrip().startswith("<?xml")
    return (_flat(html.unescape(found) if is_xml else found) for found in _SEGMENT.findall(text))


def _talks(lines: Iterable[str]) -> Iterator[str]:
    kept = (line for line in lines if not _TED_TAG.match(line))
    return (re.sub(r"</?(title|description)>", "", line).strip() for line in kept)


def _own_text(segment: ElementTree.Element) -> str:
    """Without the formatting codes that TMX keeps in all its inline elements but two."""
    inner = (_own_text(c) * (c.tag in ("hi", "sub")) + (c.tail or "") for c in segment)
    return (segment.text or "") + "".join(inner)


def _units(stream: IO[bytes], language: str, name: str) -> Iterator[str]:
    body, seen = None, False
    try:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            if event == "start" and element.tag == "body":
                body = element
            elif event == "end" and element.tag == "tu" and body is not None:
                texts = [
                    _own_text(segment)
                    for variant in element.iter("tuv")
                    if re.split("[-_]", variant.get(_XML_LANGUAGE, variant.get("lang", "")))[
                        0
                    ].lower()
                    == language
                    for segment in variant.iter("seg")
                ]
                seen |= bool(texts)
                yield _flat(texts[0]) if texts else ""
                body.clear()  # so that memory stays flat
    except ElementTree.ParseError as error:
        raise PbdmtError(f"{name} is not valid TMX: {error}.") from None
    if not seen:
        raise PbdmtError(f"{name} has no segment in {language}.")


def extracted(spec: Extract, path: Path, language: str, name: object) -> Iterator[str]:
    for label, stream in streams(path, spec.member, name):
        lines = decode_lines(stream, label)
        try:
            match spec.format:
                case "tmx":
                    yield from _units(stream, language, label)
                case "sgml":
                    yield from _segments(lines)
                case "ted":
                    yield from _talks(lines)
                case "tsv":
                    column = spec.column or 1
                    yield from ("".join(line.split("\t")[column - 1 : column]) for line in lines)
                case "text":
                    yield from lines
        except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error) as error:
            raise PbdmtError(f"{label} is damaged ({error}). Fetch it again.") from None
