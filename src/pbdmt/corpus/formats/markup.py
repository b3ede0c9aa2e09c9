"""Reading XML safely and in constant memory, and the text of its segments."""

import re
from collections.abc import Iterable, Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, iterparse

from pbdmt.corpus.charsets import MAX_LINE_CHARACTERS, UndecodableError, decoded
from pbdmt.corpus.compression import blocks_of, stream_of
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.text import single_line
from pbdmt.errors import PbdmtError

PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*+"
"""This matches what may precede the root element: declarations, comments and a document type."""
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
MAX_NESTING = 100

_CONTROL_CHARACTER = re.compile(
    rb"[\x01-\x08\x0b\x0c\x0e-\x1f]|&#0*([0-8]|1[124-9]|2\d|3[01]);|&#x0*([0-8bcef]|1[\da-f]);",
    re.IGNORECASE,
)
"""XML forbids these, both as they are and as references, but translation tools write them."""
_LONGEST_REFERENCE = 12
_UTF16_WITHOUT_MARK = {b"<\0": "utf-16-le", b"\0<": "utf-16-be"}
_FIRST_BYTES_OF_MARKS = b"\xff\xfe\xef\0"

_FORMATTING_CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec"}
"""These inline elements hold the original document's formatting, not its text."""
_PLACEHOLDERS = {"ph", "x"}
_HTML_BREAK = re.compile(r"</?(br|p|li|div|td|tr|h\d)\b", re.IGNORECASE)
_GAP = "\0"
"""This marks where a code stood that may have parted two words."""
_GAPS_BETWEEN_WORDS = re.compile(rf"(?<=[\w.!?:;,]){_GAP}+(?=\w)")
_GAPS_BETWEEN_SPACES = re.compile(f"(?<= ){_GAP}+ ")


def _without_control_characters(blocks: Iterable[bytes]) -> Iterator[bytes]:
    held_back = b""
    for block in blocks:
        text = held_back + block
        # A reference such as &#11; may go on in the next block.
        cut = text.rfind(b"&", -_LONGEST_REFERENCE)
        if cut < 0:
            cut = len(text)
        held_back = text[cut:]
        yield _CONTROL_CHARACTER.sub(b" ", text[:cut])
    yield _CONTROL_CHARACTER.sub(b" ", held_back)


def elements(file: InputFile, tags: set[str]) -> Iterator[tuple[Element, dict[str, str]]]:
    """Yield each whole element with one of these tags, and the attributes of its ancestors.

    The file's declaration of its encoding counts, unless its first bytes or the user say otherwise.
    """
    with file.open() as stream:
        start = stream.peek()[:2]
        encoding = file.encoding or _UTF16_WITHOUT_MARK.get(start)
        overrides_declaration = bool(encoding) or start[:1] in _FIRST_BYTES_OF_MARKS
        parser = DefusedXMLParser(
            target=TreeBuilder(), encoding="utf-8" if overrides_declaration else None
        )
        # A file in the encoding that it declares comes through byte for byte.
        texts = decoded(blocks_of(stream), file, encoding)
        blocks = (text.encode(errors="surrogateescape") for text in texts)
        try:
            yield from _parse(stream_of(_without_control_characters(blocks)), parser, tags, file)
        except DefusedXmlException:
            raise PbdmtError(
                f"{file} declares XML entities, which are never read. Write their text out."
            ) from None
        except ParseError as error:
            # To the parser, a byte of another encoding is an "invalid token".
            error_type = UndecodableError if "token" in str(error) else PbdmtError
            raise error_type(f"{file} is not valid XML: {error}.") from None
        except PbdmtError:  # it is a ValueError too, and needs no new message
            raise
        except (ValueError, LookupError) as error:
            raise UndecodableError(
                f"{file} declares an encoding that cannot be read: {error}."
            ) from None


def _parse(
    stream: IO[bytes], parser: DefusedXMLParser, tags: set[str], name: object
) -> Iterator[tuple[Element, dict[str, str]]]:
    ancestors: list[Element] = []
    for event, element in iterparse(stream, ("start", "end"), parser):
        if event == "start":
            element.tag = element.tag.rpartition("}")[2]  # without its namespace
            ancestors.append(element)
            if len(ancestors) > MAX_NESTING:
                raise PbdmtError(
                    f"{name} nests elements over {MAX_NESTING} deep, which no corpus does."
                )
            continue
        ancestors.pop()
        if element.tag in tags and ancestors:
            inherited: dict[str, str] = {}
            for ancestor in ancestors:
                inherited.update(ancestor.attrib)
            yield element, inherited
            del ancestors[-1][:]  # the parent drops its children, so that memory stays flat


def _text_with_gaps(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        if child.tag not in _FORMATTING_CODES:
            parts.append(_text_with_gaps(child))
        elif child.tag in _PLACEHOLDERS or _HTML_BREAK.search(child.text or ""):
            parts.append(_GAP)
        parts.append(child.tail or "")
    return "".join(parts)


def text_without_codes(segment: Element) -> str:
    """Return a TMX or XLIFF segment's text. A code that parts two words becomes a space."""
    text = _GAPS_BETWEEN_WORDS.sub(" ", _text_with_gaps(segment))
    text = _GAPS_BETWEEN_SPACES.sub("", text)
    return text.replace(_GAP, "")


def as_sentence(text: str, name: object) -> str:
    """Put a segment's text on one line, with the same limit on its length as any other line."""
    if len(text) > MAX_LINE_CHARACTERS:
        raise PbdmtError(f"{name} has a segment of over {MAX_LINE_CHARACTERS:,} characters.")
    return single_line(text)
