"""One language's sentences from a file whose format the study states, as for published corpora.

Nothing is guessed here. A missing sentence is an empty line, so that the sides stay aligned.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pbdmt.corpus.formats.tmx import translation_units
from pbdmt.corpus.formats.wmt import segments
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.languages import indices_of_language, scripts_of
from pbdmt.errors import PbdmtError, listed
from pbdmt.study.specs.text import Extract

_TED_METADATA = re.compile(r"\s*</?(url|talkid|keywords|speaker|reviewer|translator|doc)\b")
_TED_TEXT_TAG = re.compile(r"</?(title|description)>")


def _tmx_sentences(file: InputFile, language: str) -> Iterator[str]:
    tags_used = set[str]()
    for unit in translation_units(file):
        tags = list(unit)
        indices = indices_of_language(language, tags)
        if not indices:
            yield ""
            continue
        tag = tags[indices[0]]
        if tag not in tags_used:
            tags_used.add(tag)
            if len(scripts_of(tags_used)) > 1:
                raise PbdmtError(
                    f"{file} has {language} in several scripts: {listed(sorted(tags_used))}. "
                    "Name the one that you want as the language, as in zh_Hant."
                )
        yield unit[tag]
    if not tags_used:
        raise PbdmtError(f"{file} has no segment in {language}.")


def _ted_sentences(lines: Iterable[str]) -> Iterator[str]:
    """Read IWSLT's training text, in which each talk starts with some lines of tags."""
    for line in lines:
        if not _TED_METADATA.match(line):
            yield _TED_TEXT_TAG.sub("", line).strip()


def _tsv_column(lines: Iterable[str], number: int) -> Iterator[str]:
    for line in lines:
        cells = line.split("\t")
        yield cells[number - 1] if number <= len(cells) else ""


def extract_lines(spec: Extract, path: Path, language: str, name: object) -> Iterator[str]:
    whole = InputFile(path, str(name))
    files = whole.members(spec.member) if spec.member else [whole]
    for file in files:
        match spec.format:
            case "tmx":
                yield from _tmx_sentences(file, language)
            case "sgml":
                yield from (text for _, text in segments(file.lines(), file))
            case "ted":
                yield from _ted_sentences(file.lines())
            case "tsv":
                yield from _tsv_column(file.lines(), spec.column or 1)
            case "text":
                yield from file.lines()
