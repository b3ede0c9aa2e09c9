"""Files whose sentences come under names: JSON, Parquet, TMX, XLIFF and WMT's XML."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from unicodedata import normalize

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.formats.columns import chosen, is_counter, matches
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.languages import scripts_of, tag_of
from pbdmt.corpus.markup import Unit
from pbdmt.corpus.text import flat
from pbdmt.errors import PbdmtError, listed

MAX_JSON_BYTES = 500_000_000
"""A JSON document is parsed whole. JSON Lines has no such limit."""
_SIDES = ("source|src", "target|tgt|trg", "")
"""How the names of a side's columns start. A table of one language has just `lang` and `text`."""


def _leaves(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            value.encode()  # an escape may be half a character
            yield prefix + key, flat(value.replace("\0", ""))


def unit_of(record: object) -> Unit:
    if not isinstance(record, dict):
        raise ValueError("a record must be an object, with a key for each language")
    return dict(_leaves(record))


def _parse(text: str) -> Any:
    return json.loads(text, parse_int=str, parse_float=str)


def json_line_units(place: InputFile, reading: Reading) -> Iterator[Unit]:
    for number, line in enumerate(reading.lines(place), 1):
        if not line.strip():
            reading.skip("empty row")
        elif not reading.vetting.is_damaged([line], place, number):
            try:
                unit = unit_of(_parse(line))
            except (ValueError, RecursionError) as error:
                raise PbdmtError(
                    f"{place}, line {number} is not one JSON object ({error})."
                ) from None
            yield unit


def _records_in(document: Any) -> list[Any]:
    """An array of records; or an object with one such array, or with an array for each column."""
    if not isinstance(document, dict):
        return list(document)
    arrays = {key: value for key, value in document.items() if isinstance(value, list)}
    if len(arrays) < 2:
        return next(iter(arrays.values()), [document])
    if any(isinstance(item, dict) for array in arrays.values() for item in array):
        raise ValueError(f"it has several arrays: {listed(arrays)}. Save each in a file of its own")
    return [dict(zip(arrays, row, strict=True)) for row in zip(*arrays.values(), strict=True)]


def json_units(place: InputFile, reading: Reading) -> Iterator[Unit]:
    text = reading.text(place, MAX_JSON_BYTES, "Save it as JSON Lines, with jq -c '.[]'.")
    try:
        return iter([unit_of(record) for record in _records_in(_parse(text))])
    except (ValueError, TypeError, RecursionError) as error:
        raise PbdmtError(f"{place} is not a JSON array of records ({error}).") from None


def language_columns(names: Iterable[str]) -> dict[str, str]:
    """Where each row states its languages: for `src_lang`, say, the name of its text, `src`."""
    by_words = {" ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", name)).lower(): name for name in names}
    found = {}
    for side in _SIDES:
        label = rf"({side}) ?lang(uage)?( code)?|lang(uage)? ({side})"
        text = rf"({side}) ?(text|sentence|segment)?|(text|sentence) ({side})"
        labels, texts = (
            [name for words, name in by_words.items() if re.fullmatch(pattern, words)]
            for pattern in (label, text)
        )
        if len(labels) == len(texts) == 1:
            found[labels[0]] = texts[0]
    return found


def by_stated_language(units: Iterable[Unit], reading: Reading) -> Iterator[Unit]:
    """Such rows go by the languages that they state, whichever way round."""
    known: dict[tuple[str, ...], dict[str, str]] = {}
    for unit in units:
        if (names := tuple(unit)) not in known:
            known[names] = {} if reading.hints.columns else language_columns(names)
        if len(stated := known[names]) >= len(reading.languages):
            yield {
                normalize("NFKC", unit[label]).strip(" ."): unit[text]
                for label, text in stated.items()
            }
        else:
            yield {name: text for name, text in unit.items() if not is_counter(name, [text])}


def _check_one_script(names: Sequence[str], place: InputFile, reading: Reading) -> None:
    """One language's records may be zh-CN here and zh-TW there."""
    if len(scripts_of(names)) > 1:
        tags = {name: tag for name in names if (tag := tag_of(name)) and tag.implied_script}
        first = next(iter(tags.values()))
        pair = "-".join(str(first) if code == first.code else code for code in reading.languages)
        option = f"--pair {pair}" if reading.on_command_line else f"the languages {pair}"
        raise PbdmtError(
            f"{place} has one language in several scripts: {listed(tags)}. Name the one that you "
            f"want, as in {option}."
        )


def named(units: Iterable[Unit], place: InputFile, reading: Reading) -> Iterator[tuple[str, ...]]:
    """Records may differ in their names, so each set of names is judged for itself."""
    layouts: dict[tuple[str, ...], list[int] | None] = {}
    for unit in units:
        if (names := tuple(unit)) not in layouts:
            layouts[names] = chosen(names, place, reading) if all(matches(names, reading)) else None
            taken = [[own[n] for n in found] for own, found in layouts.items() if found]
            for side in zip(*taken, strict=True):
                _check_one_script(side, place, reading)
        if (columns := layouts[names]) is None:
            reading.skip("a language is missing")
        else:
            yield tuple(unit[names[n]] for n in columns)
    if layouts and not any(layouts.values()):
        chosen(list(dict.fromkeys(name for names in layouts for name in names)), place, reading)
