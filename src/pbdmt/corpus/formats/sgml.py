"""The SGML of WMT's older test sets, and the like XML of IWSLT's. A file holds one language.

No XML parser can read the SGML, because an ampersand there stands for itself.
"""

import html
import re
from collections.abc import Iterable

from pbdmt.corpus.formats import markup
from pbdmt.corpus.formats.base import Format, Side
from pbdmt.corpus.formats.reading import Reading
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
