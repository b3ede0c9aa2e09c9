"""Sentences in markup: TMX, XLIFF, WMT's XML and SGML, and IWSLT's talks."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, iterparse

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.streams import MAX_LINE_BYTES, UndecodableError, blocks_of, in_utf8, stream_of
from pbdmt.corpus.text import flat
from pbdmt.errors import PbdmtError

MAX_NESTING = 100

Unit = dict[str, str]
"""One sentence by what the file calls each of its languages."""

_SGML_TAG = re.compile(r"<(/?)(seg|doc)\b([^<>]*)>", re.IGNORECASE)
_TED_TAG = re.compile(r"\s*</?(url|talkid|keywords|speaker|reviewer|translator|doc)\b")
_XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_CONTROL = re.compile(
    rb"[\x01-\x08\x0b\x0c\x0e-\x1f]|&#0*([0-8]|1[124-9]|2\d|3[01]);|&#x0*([0-8bcef]|1[\da-f]);",
    re.IGNORECASE,
)
"""XML forbids these characters, but translation tools write them."""
_CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec"}
"""Inline elements that hold the original's formatting, not its text."""
_BREAKING = re.compile(r"</?(br|p|li|div|td|tr|h\d)\b", re.IGNORECASE)
_GAP = "\0"
"""Where something stood that may have parted two words."""


def segments(lines: Iterable[str], name: object) -> Iterator[tuple[str, str]]:
    """Each one's document and text. WMT's SGML is not XML: an ampersand stands for itself."""
    text, document, start = "\n".join(lines), "", None  # it holds small test sets
    unescape = html.unescape if text.lstrip().startswith("<?xml") else str
    for tag in _SGML_TAG.finditer(text):
        if tag[2].lower() == "doc":
            document = "".join(re.findall(r'docid="([^"]*)', tag[3], re.IGNORECASE))
        elif start is not None and tag[1]:
            yield document, flat(unescape(text[start : tag.start()]))
            start = None
        elif start is not None or tag[1]:
            break
        elif tag[3].endswith("/"):
            yield document, ""
        else:
            start = tag.end()
    else:
        if start is None:
            return
    line = 1 + text.count("\n", 0, tag.start())
    raise PbdmtError(f"{name}, line {line}: <seg> and </seg> do not pair up.")


def talks(lines: Iterable[str]) -> Iterator[str]:
    kept = (line for line in lines if not _TED_TAG.match(line))
    return (re.sub(r"</?(title|description)>", "", line).strip() for line in kept)


def _without_controls(blocks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for block in blocks:
        text = held + block
        cut = text.rfind(b"&", -12)  # a reference may go on in the next block
        text, held = (text, b"") if cut < 0 else (text[:cut], text[cut:])
        yield _CONTROL.sub(b" ", text)
    yield _CONTROL.sub(b" ", held)


def _elements(
    place: InputFile, wanted: set[str], encoding: str | None
) -> Iterator[tuple[Element, dict[str, str]]]:
    """Each whole element of these tags, with its ancestors' attributes.

    It is then dropped, so that memory stays flat. The file's declaration of its encoding counts,
    unless a byte order mark or the user says otherwise.
    """
    with place.open() as file:
        start = file.peek()[:2]
        if start in (b"<\0", b"\0<"):  # XML may be in UTF-16 without a mark
            encoding = encoding or ("utf-16-le" if start == b"<\0" else "utf-16-be")
        recoded = bool(encoding) or start[:1] in b"\xff\xfe\xef\0"
        stream = stream_of(_without_controls(in_utf8(blocks_of(file), place, encoding)))
        yield from _parsed(stream, wanted, place, "utf-8" if recoded else None)


def _parsed(
    stream: IO[bytes], wanted: set[str], name: object, encoding: str | None
) -> Iterator[tuple[Element, dict[str, str]]]:
    path: list[Element] = []
    parser = DefusedXMLParser(target=TreeBuilder(), encoding=encoding)
    try:
        for event, element in iterparse(stream, ("start", "end"), parser):
            if event == "start":
                element.tag = element.tag.rpartition("}")[2]
                path.append(element)
                if len(path) > MAX_NESTING:
                    raise PbdmtError(
                        f"{name} nests elements over {MAX_NESTING} deep, which no corpus does."
                    )
            elif path.pop().tag in wanted and path:
                yield element, {key: value for outer in path for key, value in outer.items()}
                del path[-1][:]
    except DefusedXmlException:
        raise PbdmtError(
            f"{name} declares XML entities, which are never read. Write their text out."
        ) from None
    except ParseError as error:
        kind = UndecodableError if "token" in str(error) else PbdmtError
        raise kind(f"{name} is not valid XML: {error}.") from None
    except PbdmtError:
        raise
    except (ValueError, LookupError) as error:
        raise UndecodableError(
            f"{name} declares an encoding that cannot be read: {error}."
        ) from None


def _marked_text(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        if child.tag not in _CODES:
            parts.append(_marked_text(child))
        elif child.tag in ("ph", "x") or _BREAKING.search(child.text or ""):
            parts.append(_GAP)
        parts.append(child.tail or "")
    return "".join(parts)


def _own_text(segment: Element) -> str:
    """Without formatting codes. A placeholder between words, such as a line break, is a space."""
    spaced = re.sub(rf"(?<=[\w.!?:;,]){_GAP}+(?=\w)", " ", _marked_text(segment))
    return re.sub(f"(?<= ){_GAP}+ ", "", spaced).replace(_GAP, "")


def _sentence(text: str, name: object) -> str:
    if len(text) > MAX_LINE_BYTES:
        raise PbdmtError(f"{name} has a segment of over {MAX_LINE_BYTES:,} characters.")
    return flat(text)


def tmx_units(place: InputFile, encoding: str | None = None) -> Iterator[Unit]:
    for element, _ in _elements(place, {"tu"}, encoding):
        unit: Unit = {}
        for variant in element.iter("tuv"):
            language = variant.get(_XML_LANGUAGE) or variant.get("lang", "")
            unit.setdefault(
                language, _sentence("".join(map(_own_text, variant.iter("seg"))), place)
            )
        yield unit


def xliff_units(place: InputFile, encoding: str | None = None) -> Iterator[Unit]:
    """Version 1's `trans-unit`s, or version 2's `segment`s. Suggestions are left out."""
    for element, outer in _elements(place, {"trans-unit", "segment"}, encoding):
        unit: Unit = {}
        for side, short in (("source", "srcLang"), ("target", "trgLang")):
            if (text := element.find(side)) is not None:
                language = text.get(_XML_LANGUAGE) or outer.get(f"{side}-language")
                unit[language or outer.get(short, side)] = _sentence(_own_text(text), place)
        yield unit


def wmt_units(place: InputFile, encoding: str | None = None) -> Iterator[Unit]:
    """A language's first reference goes by its code, and each also as `code:translator`."""
    for document, _ in _elements(place, {"doc"}, encoding):
        units: dict[str | None, Unit] = {}
        for side in (*document.iter("src"), *document.iter("ref")):
            language = side.get("lang", "")
            for segment in side.iter("seg"):
                unit, text = units.setdefault(segment.get("id"), {}), "".join(segment.itertext())
                for label in (language, f"{language}:{side.get('translator', side.tag)}"):
                    unit.setdefault(label, _sentence(text, place))
        yield from units.values()
