"""One pass over a user's corpus, which measures it and keeps a sample of its rows."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pbdmt.corpus.clean import failed_filter
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.matching import hash64, matching_form
from pbdmt.corpus.sources.user_files import read_rows
from pbdmt.corpus.text import Row, normalise
from pbdmt.errors import PbdmtError
from pbdmt.starter.sizing import TextSize
from pbdmt.study.model_settings import Cleaning
from pbdmt.study.reading import Hints

SAMPLE_ROWS = 6000
"""The development and the test set each take at most a third of the sample."""
EVALUATION_ROLES = ("dev", "test")


class UserCorpus(NamedTuple):
    role: str
    """The option of `pbdmt init` that gave it: train, dev, test, more or monolingual."""
    languages: tuple[str, ...]
    files: tuple[Path, ...]


@dataclass
class Survey:
    corpus: UserCorpus
    reading: Reading
    lines: int = 0
    usable_lines: int = 0
    """The number of lines that pass cleaning's filters. The fields below count only those."""
    text_bytes: int = 0
    """The size of each row's longer side, summed."""
    alphabet: set[str] = field(default_factory=set)
    sample: dict[int, Row] = field(default_factory=dict)
    """The rows whose sources have the lowest hashes, by hash: a fair sample, without repeats."""

    @property
    def size(self) -> TextSize:
        return TextSize(self.usable_lines, self.text_bytes, frozenset(self.alphabet))


def _rows(corpus: UserCorpus, reading: Reading) -> Iterator[Row]:
    for path in corpus.files:
        if not path.is_file():
            raise PbdmtError(
                f"there is no file {path}. A study reads it again, so a pipe will not do."
            )
    return read_rows([InputFile(path, str(path)) for path in corpus.files], reading)


def survey_corpus(
    corpus: UserCorpus, hints: Hints, *, trusted: bool, on_command_line: bool
) -> Survey:
    evaluated = corpus.role in EVALUATION_ROLES
    survey = Survey(corpus, Reading(corpus.languages, hints, on_command_line, trusted, evaluated))
    cleaning = Cleaning()
    negated_hashes: list[int] = []  # a heap, with the sample's highest hash on top
    for raw in _rows(corpus, survey.reading):
        survey.lines += 1
        row = [normalise(side) for side in raw]
        forms = [matching_form(side) for side in row]
        if failed_filter(row, forms, cleaning.max_characters, cleaning.max_ratio):
            continue
        survey.usable_lines += 1
        survey.text_bytes += max(len(side.encode()) for side in row)
        survey.alphabet.update(*row)

        source_hash = hash64(forms[0])
        if source_hash not in survey.sample:
            survey.sample[source_hash] = raw
            heapq.heappush(negated_hashes, -source_hash)
            if len(survey.sample) > SAMPLE_ROWS:
                highest_hash = -heapq.heappop(negated_hashes)
                del survey.sample[highest_hash]
    return survey


def survey_with_shared_hints(corpus: UserCorpus, hints: Hints, *, trusted: bool) -> Survey:
    """Survey a corpus with those of the command's hints that it needs.

    One command line gives hints for all its corpora. A stated encoding is used only for a corpus
    that is not UTF-8, because most encodings would misread UTF-8 without any error.
    """
    if len(corpus.languages) == 1:
        hints = Hints(encoding=hints.encoding)  # the others describe the files of pairs
    if hints.encoding:
        try:
            as_utf8 = hints.with_changes(encoding=())
            survey = survey_corpus(corpus, as_utf8, trusted=trusted, on_command_line=True)
            if not survey.reading.vetting.counts["undecodable"]:
                return survey
        except PbdmtError:
            pass  # if the encoding was not the cause, the next reading meets the error again
    return survey_corpus(corpus, hints, trusted=trusted, on_command_line=True)
