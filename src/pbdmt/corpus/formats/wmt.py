"""WMT's XML, and the SGML of its older test sets and IWSLT's, where a file holds one language.

No XML parser can read the SGML, because an ampersand there stands for itself.
"""

import html
import re
from collections.abc import Iterable, Iterator

from pbdmt.corpus.formats import markup
from pbdmt.corpus.formats.base import Format, RecordFormat, Side
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.records import Record
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.text import single_line
from pbdmt.errors import PbdmtError

_TAG = re.compile(r"<(?P<slash>/?)(?P<name>seg|doc)\b(?P<attributes>[^<>]*)>", re.IGNORECASE)
_DOCUMENT_ID = re.compile(r'docid="([^"]*)', re.IGNORECASE)


class Sgml(Format):
    name = "sgml"
    signature = markup.PROLOGUE + r"<(srcset|refset|tstset|mteval|doc|seg)\b"

    def read_side(self, file: InputFile, reading: Reading) -> Side:
        return segments(file.lines(), file)


def _unpaired(name: object, text: str, tag: re.Match[str]) -> PbdmtError:
    line = 1 + text.count("\n", 0, tag.start())
    return PbdmtError(f"{name}, line {line}: <seg> and </seg> do not pair up.")


def segments(lines: Iterable[str], name: object) -> Side:
    """Yield the document's id and the text of each <seg>."""
    text = "\n".join(lines)  # these files are small
    is_xml = text.lstrip().startswith("<?xml")
    document = ""
    segment_start = None  # where the open segment's text starts, if one is open
    for tag in _TAG.finditer(text):
        if tag["name"].lower() == "doc":
            document = "".join(_DOCUMENT_ID.findall(tag["attributes"]))
        elif tag["slash"]:
            if segment_start is None:
                raise _unpaired(name, text, tag)
            sentence = text[segment_start : tag.start()]
            yield document, single_line(html.unescape(sentence) if is_xml else sentence)
            segment_start = None
        elif segment_start is not None:
            raise _unpaired(name, text, tag)
        elif tag["attributes"].endswith("/"):  # <seg id="1"/>
            yield document, ""
        else:
            segment_start = tag.end()
    if segment_start is not None:
        raise _unpaired(name, text, tag)


class WmtXml(RecordFormat):
    name = "wmt_xml"
    signature = markup.PROLOGUE + r"<dataset\b"

    def read_records(self, file: InputFile, reading: Reading) -> Iterator[Record]:
        """Key each reference as `de:translator`, and a language's first one also as `de`."""
        for document, _ in markup.elements(file, {"doc"}):
            records_by_id: dict[str | None, Record] = {}
            for side in (*document.iter("src"), *document.iter("ref")):
                language = side.get("lang", "")
                translator = side.get("translator", side.tag)
                for segment in side.iter("seg"):
                    sentence = markup.as_sentence("".join(segment.itertext()), file)
                    record = records_by_id.setdefault(segment.get("id"), {})
                    record.setdefault(language, sentence)
                    record.setdefault(f"{language}:{translator}", sentence)
            yield from records_by_id.values()
