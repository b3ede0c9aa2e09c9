"""Corpora that were escaped for HTML or by Moses, and so have &apos; for an apostrophe."""

import html
import re
from collections.abc import Sequence
from html.entities import html5

from pbdmt.corpus.text import flat

_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_ESCAPABLE = re.compile("['\"<>&]")


def _written_out(entity: re.Match[str]) -> str:
    known = entity[1].startswith("#") or f"{entity[1]};" in html5
    return html.unescape(entity[0]) if known else entity[0]


def is_escaped(lines: Sequence[str]) -> bool:
    """Text that only mentions an entity, or has a stray one, writes these characters out too."""
    text = "\n".join(lines)
    entities = sum(_written_out(found) != found[0] for found in _ENTITY.finditer(text))
    rest = _ENTITY.sub("", text)
    if entities > len(_ESCAPABLE.findall(rest)):
        return True
    # XML must escape every ampersand, but may leave quotation marks as they are.
    return "&" not in rest and entities >= max(3, len(lines) / 100)


def unescaped(line: str) -> str:
    if "&" not in line:
        return line
    once = _ENTITY.sub(_written_out, line)
    return flat(_ENTITY.sub(_written_out, once))  # &amp;apos; went through two tools
