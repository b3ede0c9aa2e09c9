"""Files whose sentences come under names: JSON Lines, TMX and WMT's XML."""

import json
from collections.abc import Callable, Iterator
from typing import IO, Any

from pbdmt.corpus.archives import Place
from pbdmt.corpus.markup import Unit
from pbdmt.corpus.saved.columns import chosen, matches
from pbdmt.corpus.saved.reading import Reading
from pbdmt.corpus.streams import recoded
from pbdmt.corpus.text import flat
from pbdmt.errors import PbdmtError


def _leaves(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            value.encode()  # an escape may be half a character
            yield prefix + key, flat(value.replace("\0", ""))


def json_units(place: Place, reading: Reading) -> Iterator[Unit]:
    for number, line in enumerate(reading.lines(place), 1):
        if not line.strip():
            reading.skip("empty row")
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str)
            unit = dict(_leaves(record)) if isinstance(record, dict) else None
        except (ValueError, RecursionError) as error:
            unit, record = None, error
        if unit is None:
            cause = f" ({record})" if isinstance(record, Exception) else ""
            raise PbdmtError(
                f"{place}, line {number} is not one JSON object{cause}. JSON Lines has one a line; "
                "jq -c '.[]' makes that of an array."
            )
        yield unit


def xml_units(
    parse: Callable[[IO[bytes], object, str | None], Iterator[Unit]], place: Place, reading: Reading
) -> Iterator[Unit]:
    """The file's own declaration counts, unless a byte order mark or the user says otherwise."""
    with place.open() as stream:
        known = reading.encoding() or stream.peek()[:1] in b"\xff\xfe\xef\0"
        yield from parse(
            recoded(stream, place, reading.encoding()), place, "utf-8" if known else None
        )


def named(units: Iterator[Unit], place: Place, reading: Reading) -> Iterator[tuple[str, ...]]:
    """Records may differ in their names, so each set of names is judged for itself."""
    layouts: dict[tuple[str, ...], list[int] | None] = {}
    for unit in units:
        if (names := tuple(unit)) not in layouts:
            layouts[names] = chosen(names, place, reading) if all(matches(names, reading)) else None
        if (columns := layouts[names]) is None:
            reading.skip("a language is missing")
        else:
            yield tuple(unit[names[n]] for n in columns)
    if layouts and not any(layouts.values()):
        chosen(list(dict.fromkeys(name for names in layouts for name in names)), place, reading)
