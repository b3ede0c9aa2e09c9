"""One pass over a user's corpus, which measures it and keeps a sample of its rows."""

import heapq
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pbdmt.corpus.clean import screened
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.input_file import InputFile
from pbdmt.corpus.matching import SENTENCE_ENDS, hash64, matching_form
from pbdmt.corpus.sources.user_files import read_rows
from pbdmt.corpus.text import Row, normalise, read_lines
from pbdmt.corpus.writing_systems import length_in_letters
from pbdmt.errors import PbdmtError
from pbdmt.starter.sizing import TextSize
from pbdmt.study.model_settings import Cleaning
from pbdmt.study.reading import Hints

SAMPLE_ROWS = 6000
"""It holds the largest development and test sets."""
HASHES = 2**64
FEWEST_WORDS = 4
FEWEST_LETTERS = 24
"""Without an end mark, a sentence has so many words or letters."""
_CLOSING_MARKS = "\"'”’»«“)」』 "
EVALUATION_ROLES = ("dev", "test")


class UserCorpus(NamedTuple):
    role: str
    """The option of `pbdmt init` that gave it, such as train, dev or monolingual."""
    languages: tuple[str, ...]
    files: tuple[Path, ...]


@dataclass
class Survey:
    corpus: UserCorpus
    reading: Reading
    lines: int = 0
    usable_lines: int = 0
    """The number of lines that pass cleaning's filters."""
    untranslated: int = 0
    """Cleaning drops these too. Like repeats and held-out lines, they still count for the size."""
    text_bytes: int = 0
    """The size of each row's longer side, summed."""
    alphabet: set[str] = field(default_factory=set)
    sample: dict[int, Row] = field(default_factory=dict)
    """The rows of the lowest ranks: a fair sample, without repeats. A sentence's rank is the
    hash of its source. The entries of a word list rank after all sentences."""
    found: dict[int, Row] = field(default_factory=dict)

    @property
    def size(self) -> TextSize:
        return TextSize(
            self.usable_lines + self.untranslated, self.text_bytes, frozenset(self.alphabet)
        )


def _rows(corpus: UserCorpus, reading: Reading) -> Iterator[Row]:
    for path in corpus.files:
        if not path.is_file():
            raise PbdmtError(
                f"there is no file {path}. A study reads it again, so a pipe will not do."
            )
    return read_rows([InputFile(path, str(path)) for path in corpus.files], reading)


def _is_sentence(text: str) -> bool:
    """Tell a sentence from the entry of a word list."""
    has_end = text.rstrip(_CLOSING_MARKS).endswith(tuple(SENTENCE_ENDS + "！？…"))
    return has_end or len(text.split()) >= FEWEST_WORDS or length_in_letters(text) >= FEWEST_LETTERS


def source_hash(row: Sequence[str]) -> int:
    return hash64(matching_form(normalise(row[0])))


def survey_corpus(
    corpus: UserCorpus,
    hints: Hints,
    *,
    trusted: bool,
    on_command_line: bool,
    learned: Container[str] = (),
    wanted: Container[int] = (),
) -> Survey:
    """No row is sampled that a parent has `learned`. Rows are found by their `wanted` hashes."""
    evaluated = corpus.role in EVALUATION_ROLES
    survey = Survey(corpus, Reading(corpus.languages, hints, on_command_line, trusted, evaluated))
    cleaning = Cleaning()
    negated_ranks: list[int] = []  # a heap, with the sample's highest rank on top
    rows = _rows(corpus, survey.reading)
    for raw, row, forms, failed in screened(rows, cleaning.max_characters, cleaning.max_ratio):
        survey.lines += 1
        if failed and failed != "untranslated":
            continue
        survey.text_bytes += max(len(side.encode()) for side in row)
        survey.alphabet.update(*row)
        if failed:
            survey.untranslated += 1
            continue
        survey.usable_lines += 1

        rank = hash64(forms[0].exact)
        if rank in wanted:
            survey.found.setdefault(rank, tuple(raw))
        if not all(map(_is_sentence, row)):
            rank += HASHES
        is_too_high = len(negated_ranks) == SAMPLE_ROWS and rank > -negated_ranks[0]
        if is_too_high or rank in survey.sample or any(side.exact in learned for side in forms):
            continue
        survey.sample[rank] = tuple(raw)
        heapq.heappush(negated_ranks, -rank)
        if len(survey.sample) > SAMPLE_ROWS:
            del survey.sample[-heapq.heappop(negated_ranks)]
    return survey


def _is_muse(path: Path) -> bool:
    """Whether each line is a word, a space and its translation, as in MUSE's dictionaries."""
    lines = islice(read_lines(path, lenient=True), SAMPLE_ROWS) if path.is_file() else ()
    return all(re.fullmatch(r"[^\s,;|]+ [^\s,;|]+", line) for line in map(str.strip, lines) if line)


def survey_with_shared_hints(
    corpus: UserCorpus, hints: Hints, *, trusted: bool, learned: Container[str] = ()
) -> Survey:
    """Survey a corpus with those of the command's hints that it needs.

    One command line gives hints for all its corpora. A stated encoding is used only for a corpus
    that is not UTF-8, because most encodings would misread UTF-8 without any error.
    """
    if corpus.role == "dictionary" and len(corpus.files) == 1 and _is_muse(corpus.files[0]):
        hints = Hints(encoding=hints.encoding, delimiter=" ")
    if len(corpus.languages) == 1:
        hints = Hints(encoding=hints.encoding)  # the others describe the files of pairs
    survey_with = partial(
        survey_corpus, corpus, trusted=trusted, on_command_line=True, learned=learned
    )
    if hints.encoding:
        try:
            survey = survey_with(hints.with_changes(encoding=()))
            if not survey.reading.vetting.counts["undecodable"]:
                return survey
        except PbdmtError:
            pass  # if the encoding was not the cause, the next reading meets the error again
    return survey_with(hints)
