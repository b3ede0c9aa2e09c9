"""From the files that a user names to rows of sentences, whatever their format."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.formats.binary import parquet_records, sheet_rows
from pbdmt.corpus.formats.delimited import is_table, table_rows
from pbdmt.corpus.formats.names import ending, files_backwards
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.formats.records import (
    by_stated_language,
    json_line_units,
    json_units,
    named,
    unit_of,
)
from pbdmt.corpus.formats.signatures import format_of, not_read
from pbdmt.corpus.formats.tables import only_column, picked
from pbdmt.corpus.languages import is_major, naming
from pbdmt.corpus.markup import segments, tmx_units, wmt_units, xliff_units
from pbdmt.corpus.streams import UndecodableError
from pbdmt.corpus.text import aligned, flat
from pbdmt.errors import PbdmtError, listed

_EXTRAS = re.compile(
    r"(^|/)(__MACOSX/|[._]\w[^/]*$|(readme|licen[cs]e|citation|copying)[^/]*$)", re.IGNORECASE
)
_XML = {"tmx": tmx_units, "xliff": xliff_units, "wmt_xml": wmt_units}

_Side = Iterator[tuple[str, str]]
"""One language's lines, each after its document or its id, if it has one."""


def _inside(archive: InputFile, reading: Reading, wanted: int) -> list[InputFile]:
    if archive.is_zip:
        names = {place.member for place in archive.members()}
        if names & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
            return [archive]  # a spreadsheet
        if "[Content_Types].xml" in names:
            raise not_read(archive, "a Word or PowerPoint document")
    if reading.hints.members:
        found = [place for pattern in reading.hints.members for place in archive.members(pattern)]
    else:
        found = [place for place in archive.members() if not _EXTRAS.search(place.member or "")]
        endings = [ending(place.file_name) for place in found]
        sides = [[found[n] for n in naming(code, endings)] for code in reading.languages]
        if wanted > 1 and all(len(side) == 1 for side in sides):
            return [side[0] for side in sides]
    if not 1 <= len(found) <= (wanted if reading.hints.members else 1):
        members = [str(place.member) for place in found]
        cause = f"it is not clear which members hold the text. It has: {listed(members) or 'none'}"
        raise reading.unclear(archive, cause, "members", ",".join(members[:wanted]))
    return found


def _format(place: InputFile, reading: Reading, file: int) -> str | None:
    found = reading.hints.format or format_of(place, reading.encoding(file))
    return found or ("table" if is_table(place, reading, file) else None)


def _one_language(place: InputFile, kind: str | None, reading: Reading, file: int) -> _Side | None:
    """None if the file holds more than one language's text."""
    if kind == "sgml":
        return segments(reading.lines(place, file), place)
    if kind in (None, "text"):
        return (("", flat(line)) for line in reading.lines(place, file))
    if kind == "table" and not reading.hints.columns:
        return only_column(table_rows(place, reading, file), reading)
    return None


def _side_by_side(
    places: Sequence[InputFile], sides: Sequence[_Side], reading: Reading
) -> Iterator[tuple[str, ...]]:
    order = list(range(len(places)))
    if len(places) == 2 and files_backwards([p.file_name for p in places], reading.languages):
        order.reverse()
        reading.notes.append("the files' names give their languages in the other order")
    for n, language in zip(order, reading.languages, strict=True):
        reading.notes.append(f"{places[n]}: {language}")
        code = ending(places[n].file_name)
        if is_major(code) and len(code) == 2 and not naming(language, [code]):
            reading.notes.append(f"warning: {places[n]} is read as {language}, despite its name")
    for line, row in enumerate(aligned([(places[n], sides[n]) for n in order]), 1):
        documents, texts = zip(*row, strict=True)
        if len(set(documents) - {""}) > 1:
            raise PbdmtError(
                f"{listed(places)} have their documents or ids in another order: "
                f"{listed(documents)}."
            )
        if not any(texts):
            reading.skip("empty row")
        elif not reading.vetting.is_damaged(texts, listed(places), line):
            yield texts


def _all_languages(
    place: InputFile, kind: str | None, reading: Reading, file: int
) -> Iterator[tuple[str, ...]]:
    if kind in ("text", "sgml"):
        raise PbdmtError(f"{place} is {kind}, which holds one language. Give the other's file too.")
    if kind is None or kind == "table":
        return picked(table_rows(place, reading, file), place, reading)
    if kind == "spreadsheet":
        return picked(sheet_rows(place, reading), place, reading)
    reading.notes.append(f"{place}: {kind}")
    if kind in _XML:
        return named(_XML[kind](place, reading.encoding(file)), place, reading)
    if kind == "parquet":
        units: Iterator[dict[str, str]] = map(unit_of, parquet_records(place))
    else:
        units = json_units(place, reading) if kind == "json" else json_line_units(place, reading)
    return named(by_stated_language(units, reading), place, reading)


def _rows(places: Sequence[InputFile], reading: Reading) -> Iterator[tuple[str, ...]]:
    """A file for each language, side by side; or shards with all of them, one after another."""
    said_to_be_a_table = reading.hints.columns or reading.hints.delimiter
    if len(places) == 1 and (len(reading.languages) == 2 or said_to_be_a_table):
        kind = reading.hints.format or format_of(places[0], reading.encoding())
        return _all_languages(places[0], kind, reading, 0)
    kinds = [_format(place, reading, file) for file, place in enumerate(places)]
    found = [_one_language(places[n], kind, reading, n) for n, kind in enumerate(kinds)]
    sides = [side for side in found if side is not None]
    if len(sides) == len(places) == len(reading.languages):
        return _side_by_side(places, sides, reading)
    if len(sides) == len(places):
        raise PbdmtError("give one file or one for each language, or shards that hold them all.")
    if sides:
        whole = places[found.index(None)]
        cause = "it holds both languages, and another file only one. Give it alone. Or it is text"
        raise reading.unclear(whole, cause, "format", "text")
    return chain.from_iterable(
        _all_languages(places[n], kind, reading, n) for n, kind in enumerate(kinds)
    )


def saved_rows(files: Sequence[InputFile], reading: Reading) -> Iterator[tuple[str, ...]]:
    """A sentence in each of the reading's languages, row by row. None has a tab or a line feed."""
    wanted = len(reading.languages)
    if len(reading.hints.columns) not in (0, wanted):
        raise PbdmtError(f"give {wanted} columns, one for each language, or none.")
    places: list[InputFile] = []
    for file in files:
        room = max(1, wanted - len(files) + 1)
        places += _inside(file, reading, room) if file.is_archive else [file]
    empty = True
    try:
        for row in reading.vetting.rows(_rows(places, reading), listed(places)):
            empty = False
            yield row
    except UndecodableError as error:
        option = reading.option("encoding", "utf-16-le" if "UTF-16" in str(error) else "cp1252")
        raise PbdmtError(f"{error} Or name its encoding, as in {option}.") from None
    if empty:
        raise PbdmtError(
            "; ".join([f"there is no sentence in {listed(places)}", *reading.summary()]) + "."
        )
