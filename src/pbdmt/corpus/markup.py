"""Sentences in markup: TMX, WMT's XML and SGML, and IWSLT's talks."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, iterparse

from pbdmt.corpus.streams import MAX_LINE_BYTES, UndecodableError
from pbdmt.corpus.text import flat
from pbdmt.errors import PbdmtError

MAX_NESTING = 100

Unit = dict[str, str]
"""One sentence by what the file calls each of its languages."""

_SGML_TAG = re.compile(r"<(/?)(seg|doc)\b([^<>]*)>", re.IGNORECASE)
_TED_TAG = re.compile(r"\s*</?(url|talkid|keywords|speaker|reviewer|translator|doc)\b")
_XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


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


def _elements(
    stream: IO[bytes], wanted: str, name: object, encoding: str | None
) -> Iterator[Element]:
    """Each whole element of this tag, which is then dropped so that memory stays flat."""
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
            elif path.pop().tag == wanted and path:
                yield element
                path[-1].clear()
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


def _own_text(segment: Element) -> str:
    """Without the formatting codes that TMX keeps in all its inline elements but `hi`."""
    inner = (_own_text(child) * (child.tag == "hi") + (child.tail or "") for child in segment)
    return (segment.text or "") + "".join(inner)


def _sentence(text: str, name: object) -> str:
    if len(text) > MAX_LINE_BYTES:
        raise PbdmtError(f"{name} has a segment of over {MAX_LINE_BYTES:,} characters.")
    return flat(text)


def tmx_units(stream: IO[bytes], name: object, encoding: str | None = None) -> Iterator[Unit]:
    for element in _elements(stream, "tu", name, encoding):
        unit: Unit = {}
        for variant in element.iter("tuv"):
            language = variant.get(_XML_LANGUAGE) or variant.get("lang", "")
            unit.setdefault(language, _sentence("".join(map(_own_text, variant.iter("seg"))), name))
        yield unit


def wmt_units(stream: IO[bytes], name: object, encoding: str | None = None) -> Iterator[Unit]:
    """A language's first reference goes by its code, and each also as `code:translator`."""
    for document in _elements(stream, "doc", name, encoding):
        units: dict[str | None, Unit] = {}
        for side in (*document.iter("src"), *document.iter("ref")):
            language = side.get("lang", "")
            for segment in side.iter("seg"):
                unit, text = units.setdefault(segment.get("id"), {}), "".join(segment.itertext())
                for label in (language, f"{language}:{side.get('translator', side.tag)}"):
                    unit.setdefault(label, _sentence(text, name))
        yield from units.values()
