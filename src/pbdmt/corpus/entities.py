"""Corpora that were escaped for HTML or by Moses, and so have &apos; for an apostrophe."""

import html
import re
from collections.abc import Sequence
from html.entities import html5

from pbdmt.corpus.text import single_line

FEWEST_ENTITIES = 3
LINES_PER_ENTITY = 100

_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_ESCAPABLE = re.compile("['\"<>&]")


def _character_of(entity: re.Match[str]) -> str:
    """Leave an unknown entity as it is: `html.unescape` would read &notice; as ¬ice;."""
    name = entity[1]
    is_known = name.startswith("#") or f"{name};" in html5
    return html.unescape(entity[0]) if is_known else entity[0]


def is_escaped(lines: Sequence[str]) -> bool:
    """Tell escaped text from text that only mentions an entity, or has a stray one."""
    text = "\n".join(lines)
    entities = [entity for entity in _ENTITY.finditer(text) if _character_of(entity) != entity[0]]
    rest = _ENTITY.sub("", text)
    if len(entities) > len(_ESCAPABLE.findall(rest)):
        return True
    # XML must escape every ampersand, but may leave quotation marks as they are.
    has_many_entities = len(entities) >= max(FEWEST_ENTITIES, len(lines) / LINES_PER_ENTITY)
    return has_many_entities and "&" not in rest


def unescaped(line: str) -> str:
    if "&" not in line:
        return line
    once = _ENTITY.sub(_character_of, line)
    twice = _ENTITY.sub(_character_of, once)  # &amp;apos; went through two tools
    return single_line(twice)
