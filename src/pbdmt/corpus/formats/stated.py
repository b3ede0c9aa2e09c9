"""One language's sentences from a file whose format is stated. A missing one is empty."""

from collections.abc import Iterator
from pathlib import Path

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.languages import naming, scripts_of
from pbdmt.corpus.markup import Unit, segments, talks, tmx_units
from pbdmt.corpus.streams import lines_of, recoded
from pbdmt.errors import PbdmtError, listed
from pbdmt.study.specs import Extract


def _in_language(units: Iterator[Unit], language: str, name: object) -> Iterator[str]:
    tags = set[str]()
    for unit in units:
        found = naming(language, list(unit))
        if new := {list(unit)[n] for n in found[:1]} - tags:
            tags |= new
            if len(scripts_of(tags)) > 1:
                raise PbdmtError(
                    f"{name} has {language} in several scripts: {listed(sorted(tags))}. "
                    "Name the one that you want as the language, as in zh_Hant."
                )
        yield list(unit.values())[found[0]] if found else ""
    if not tags:
        raise PbdmtError(f"{name} has no segment in {language}.")


def extracted(spec: Extract, path: Path, language: str, name: object) -> Iterator[str]:
    whole = InputFile(path, str(name))
    for place in whole.members(spec.member) if spec.member else [whole]:
        with place.open() as stream:
            lines = lines_of(recoded(stream, place), place, lenient=True)
            match spec.format:
                case "tmx":
                    yield from _in_language(tmx_units(place), language, place)
                case "sgml":
                    yield from (text for _, text in segments(lines, place))
                case "ted":
                    yield from talks(lines)
                case "tsv":
                    column = spec.column or 1
                    yield from ("".join(line.split("\t")[column - 1 : column]) for line in lines)
                case "text":
                    yield from lines
