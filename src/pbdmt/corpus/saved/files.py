"""From the files that a user names to rows of sentences, whatever their format."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from pbdmt.corpus.archives import Place
from pbdmt.corpus.languages import is_major, naming
from pbdmt.corpus.markup import segments, tmx_units, wmt_units
from pbdmt.corpus.saved.columns import picked
from pbdmt.corpus.saved.delimited import table_rows
from pbdmt.corpus.saved.reading import Reading
from pbdmt.corpus.saved.records import json_units, named, xml_units
from pbdmt.corpus.streams import UndecodableError, recoded
from pbdmt.corpus.text import aligned, flat
from pbdmt.errors import PbdmtError, listed

_EXTRAS = re.compile(
    r"(^|/)(__MACOSX/|[._]\w[^/]*$|(readme|licen[cs]e|citation|copying)[^/]*$)", re.IGNORECASE
)
_SUFFIXES = re.compile(r"(\.(gz|xz|bz2|txt|sgml?|xml))+$", re.IGNORECASE)
_PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*+"
_FORMATS = {
    "tmx": _PROLOGUE + r"<(\w+:)?tmx\b",
    "wmt_xml": _PROLOGUE + r"<dataset\b",
    "sgml": _PROLOGUE + r"<(srcset|refset|tstset|mteval|doc|seg)\b",
    "jsonl": r'([^\n\t]*\n){0,3}\s*(\[\s*)?\{\s*"[^\n]*?"\s*:',
}


def _format(place: Place, reading: Reading, file: int = 0) -> str | None:
    if reading.hints.format:
        return reading.hints.format
    with place.open() as stream:
        start = recoded(stream, place, reading.encoding(file)).read(2**16)
    text = start.decode("utf-8-sig", "replace")
    found = next(
        (name for name, p in _FORMATS.items() if re.match(p, text, re.DOTALL | re.IGNORECASE)), None
    )
    if not found and text.lstrip().startswith("<?xml"):
        raise PbdmtError(f"{place} is XML, but neither TMX nor WMT's. Convert it to TMX or TSV.")
    return found


def _ending(place: Place) -> str:
    """The part of its name that says the language, if any does."""
    name = _SUFFIXES.sub("", PurePath(place.member or place.name).name)
    if re.search(r"(^|[._])[a-z]{2}-[a-z]{2}$", name):  # a pair, as in OPUS's corpus.en-fr.xml
        return ""
    return "".join(re.findall(r"(?:^|[._-])([A-Za-z]+(?:[-_][A-Z]{2})?)$", name))


def _inside(archive: Place, reading: Reading, wanted: int) -> list[Place]:
    if reading.hints.members:
        found = [place for pattern in reading.hints.members for place in archive.members(pattern)]
    else:
        found = [place for place in archive.members() if not _EXTRAS.search(place.member or "")]
        if any(place.member in ("[Content_Types].xml", "content.xml") for place in found):
            raise PbdmtError(f"{archive} is an office document. Save its sheet as CSV.")
        endings = [_ending(place) for place in found]
        sides = [[found[n] for n in naming(code, endings)] for code in reading.languages]
        if wanted > 1 and all(len(side) == 1 for side in sides):
            return [side[0] for side in sides]
    if not 1 <= len(found) <= (wanted if reading.hints.members else 1):
        names = [str(place.member) for place in found]
        cause = f"it is not clear which members hold the text. It has: {listed(names) or 'none'}"
        raise reading.unclear(archive, cause, "members", ",".join(names[:wanted]))
    return found


def _side(place: Place, reading: Reading, file: int, language: str) -> Iterator[tuple[str, str]]:
    """Each line's document, if it has one, and its text."""
    kind, lines = _format(place, reading, file), reading.lines(place, file)
    if kind not in (None, "text", "sgml"):
        cause = f"it is {kind}, which holds both languages, so give it alone"
        raise reading.unclear(
            place, f"{cause}. Or it is text that starts like it", "format", "text"
        )
    reading.notes.append(f"{place}: {language}, as {kind or 'text'}")
    return segments(lines, place) if kind == "sgml" else (("", flat(line)) for line in lines)


def _side_by_side(places: Sequence[Place], reading: Reading) -> Iterator[tuple[str, ...]]:
    endings, order = [_ending(place) for place in places], list(range(len(places)))
    found = [naming(code, endings) for code in reading.languages]
    if found in ([[1], [0]], [[1], []], [[], [0]]):
        order.reverse()
        reading.notes.append("the files' names give their languages in the other order")
    for place, ending, n in zip(places, endings, order, strict=True):
        if is_major(ending) and len(ending) == 2 and not naming(reading.languages[n], [ending]):
            reading.notes.append(
                f"warning: {place} is read as {reading.languages[n]}, despite its name"
            )
    for row in aligned(
        [
            (places[n], _side(places[n], reading, n, code))
            for n, code in zip(order, reading.languages, strict=True)
        ]
    ):
        documents, texts = zip(*row, strict=True)
        if len(set(documents) - {""}) > 1:
            raise PbdmtError(
                f"{listed(places)} have their documents in another order: {listed(documents)}."
            )
        if any(texts):
            yield texts
        else:
            reading.skip("empty row")


def _rows(places: Sequence[Place], reading: Reading) -> Iterator[tuple[str, ...]]:
    hints, place = reading.hints, places[0]
    kind = _format(place, reading) if len(places) == 1 else "text"
    as_table = kind == "table" or hints.columns or hints.delimiter
    if (
        len(places) == len(reading.languages)
        and kind in (None, "text", "sgml")
        and not (as_table and len(places) == 1)
    ):
        return _side_by_side(places, reading)
    if kind in ("text", "sgml"):
        raise PbdmtError(f"{place} is {kind}, which holds one language. Give the other's file too.")
    if kind in (None, "table"):
        return picked(table_rows(place, reading), place, reading)
    reading.notes.append(f"{place}: {kind}")
    if kind == "jsonl":
        return named(json_units(place, reading), place, reading)
    return named(
        xml_units(tmx_units if kind == "tmx" else wmt_units, place, reading), place, reading
    )


def saved_rows(files: Sequence[Place], reading: Reading) -> Iterator[tuple[str, ...]]:
    """A sentence in each of the reading's languages, row by row. None has a tab or a line feed."""
    wanted, empty = len(reading.languages), True
    if len(files) > wanted or len(reading.hints.columns) not in (0, wanted):
        raise PbdmtError(f"give one file or one for each language, and {wanted} columns or none.")
    places = [
        place
        for file in files
        for place in (
            _inside(file, reading, wanted - len(files) + 1) if file.is_archive else [file]
        )
    ]
    try:
        for row in _rows(places, reading):
            empty = False
            yield row
    except UndecodableError as error:
        option = reading.option("encoding", "utf-16-le" if "NUL" in str(error) else "cp1252")
        raise PbdmtError(f"{error} Or name its encoding, as in {option}.") from None
    if empty:
        raise PbdmtError(
            "; ".join([f"there is no sentence in {listed(places)}", *reading.summary()]) + "."
        )
