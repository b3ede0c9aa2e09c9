"""From records, whose sentences come under keys, to rows in the wanted languages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from unicodedata import normalize

from pbdmt.corpus.formats.columns import candidate_columns, choose_columns, is_row_number
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.languages import scripts_of, tag_of
from pbdmt.corpus.text import Row, single_line
from pbdmt.errors import PbdmtError, listed

Record = dict[str, str]
"""The texts of one row, under the keys that the file gives them."""
_Keys = tuple[str, ...]

_SIDE_PATTERNS = ("source|src", "target|tgt|trg", "")
"""How keys name a side. A file of one language names none: it has just `lang` and `text`."""


def _strings_in(nested: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in nested.items():
        if isinstance(value, dict):
            yield from _strings_in(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            value.encode()  # this raises a ValueError if an escape was half a character
            yield prefix + key, single_line(value.replace("\0", ""))


def flattened(nested: object) -> Record:
    """Return the strings of a nested object under dotted keys, such as `translation.en`."""
    if not isinstance(nested, dict):
        raise ValueError("a record must be an object, with a key for each language")
    return dict(_strings_in(nested))


def _as_words(key: str) -> str:
    """Spell both `sourceLanguage` and `source_language` as `source language`."""
    return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", key)).lower()


def language_keys(keys: Iterable[str]) -> dict[str, str]:
    """Map each key that states a language, such as `src_lang`, to its text's key, such as `src`."""
    by_words = {_as_words(key): key for key in keys}

    def matching(pattern: str) -> list[str]:
        return [key for words, key in by_words.items() if re.fullmatch(pattern, words)]

    text_key_of = {}
    for side in _SIDE_PATTERNS:
        languages = matching(rf"({side}) ?lang(uage)?( code)?|lang(uage)? ({side})")
        texts = matching(rf"({side}) ?(text|sentence|segment)?|(text|sentence) ({side})")
        if len(languages) == len(texts) == 1:
            text_key_of[languages[0]] = texts[0]
    return text_key_of


def keyed_by_language(records: Iterable[Record], reading: Reading) -> Iterator[Record]:
    """Turn a record such as {src_lang: de, src: Ja, tgt_lang: en, tgt: Yes} into {de: Ja, en: Yes}.

    A record that states no languages only loses its row number, whose key may look like a language.
    """
    language_keys_of: dict[_Keys, dict[str, str]] = {}
    for record in records:
        keys = tuple(record)
        if keys not in language_keys_of:
            language_keys_of[keys] = {} if reading.hints.columns else language_keys(keys)
        text_key_of = language_keys_of[keys]
        if len(text_key_of) >= len(reading.languages):
            yield {
                normalize("NFKC", record[language_key]).strip(" ."): record[text_key]
                for language_key, text_key in text_key_of.items()
            }
        else:
            yield {key: text for key, text in record.items() if not is_row_number(key, [text])}


def _require_one_script(keys: Sequence[str], file: InputFile, reading: Reading) -> None:
    """Refuse to mix scripts, as when one record has a language as zh-CN and another as zh-TW."""
    if len(scripts_of(keys)) < 2:
        return
    tags = {}
    for key in keys:
        tag = tag_of(key)
        if tag and tag.implied_script:
            tags[key] = tag
    example = next(iter(tags.values()))
    pair = "-".join(str(example) if code == example.code else code for code in reading.languages)
    option = f"--pair {pair}" if reading.on_command_line else f"the languages {pair}"
    raise PbdmtError(
        f"{file} has one language in several scripts: {listed(tags)}. Name the one that you "
        f"want, as in {option}."
    )


def _choose_keys(keys: _Keys, file: InputFile, reading: Reading) -> list[str]:
    """Return the key of each wanted language, or an empty list if a language has none."""
    if not all(candidate_columns(keys, reading)):
        return []
    return [keys[column] for column in choose_columns(keys, file, reading)]


def rows_of_records(records: Iterable[Record], file: InputFile, reading: Reading) -> Iterator[Row]:
    """Take the wanted languages from each record. Records need not all have the same keys."""
    chosen_for: dict[_Keys, list[str]] = {}
    for record in records:
        keys = tuple(record)
        if keys not in chosen_for:
            chosen_for[keys] = _choose_keys(keys, file, reading)
            complete = [chosen for chosen in chosen_for.values() if chosen]
            for keys_of_one_language in zip(*complete, strict=True):
                _require_one_script(keys_of_one_language, file, reading)
        chosen = chosen_for[keys]
        if chosen:
            yield tuple(record[key] for key in chosen)
        else:
            reading.skip("a language is missing")
    if chosen_for and not any(chosen_for.values()):
        # No record had all the languages. This raises the error that says which one is missing.
        all_keys = dict.fromkeys(key for keys in chosen_for for key in keys)
        choose_columns(list(all_keys), file, reading)
