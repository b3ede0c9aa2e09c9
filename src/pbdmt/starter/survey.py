"""One pass over a user's corpus: its size, and pairs to hold out."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pbdmt.corpus.archives import InputFile
from pbdmt.corpus.clean import fault_of
from pbdmt.corpus.formats.files import saved_rows
from pbdmt.corpus.formats.reading import Reading
from pbdmt.corpus.text import content, digest, normalise
from pbdmt.errors import PbdmtError
from pbdmt.study.reading import Hints
from pbdmt.study.recipes import Cleaning

MOST_HELD_OUT = 2000
"""For the development set, and as many for the test set."""


class Given(NamedTuple):
    role: str
    """train, dev, test, more or monolingual."""
    languages: tuple[str, ...]
    files: tuple[Path, ...]


@dataclass
class Survey:
    given: Given
    reading: Reading
    lines: int = 0
    usable: int = 0
    """Lines that pass cleaning's filters."""
    size: int = 0
    """Their longer sides, in bytes."""
    alphabet: set[str] = field(default_factory=set)
    sample: dict[int, tuple[str, ...]] = field(default_factory=dict)
    """The rows whose sources have the lowest hashes: a fair sample with no source twice."""

    def __post_init__(self) -> None:
        cleaning, highest = Cleaning(), list[int]()
        for raw in self._rows():
            self.lines += 1
            row = [normalise(side) for side in raw]
            if fault_of(
                row, [content(side) for side in row], cleaning.max_characters, cleaning.max_ratio
            ):
                continue
            self.usable += 1
            self.size += max(len(side.encode()) for side in row)
            self.alphabet.update(*row)
            if (key := digest(content(row[0]))) not in self.sample:
                self.sample[key] = raw
                heapq.heappush(highest, -key)
                if len(highest) > 3 * MOST_HELD_OUT:
                    del self.sample[-heapq.heappop(highest)]

    def _rows(self) -> Iterator[tuple[str, ...]]:
        for path in self.given.files:
            if not path.is_file():
                raise PbdmtError(
                    f"there is no file {path}. A study reads it again, so a pipe will not do."
                )
        return saved_rows([InputFile(path, str(path)) for path in self.given.files], self.reading)


def reading_of(given: Given, hints: Hints, *, trusted: bool, on_command_line: bool) -> Reading:
    evaluated = given.role in ("dev", "test")
    return Reading(given.languages, hints, on_command_line, trusted, evaluated)


def survey(given: Given, hints: Hints, trusted: bool) -> Survey:
    """An encoding is for the corpora that need it: most would also misread UTF-8 in silence."""
    hints = hints if len(given.languages) == 2 else Hints(encoding=hints.encoding)
    reading = partial(reading_of, given, trusted=trusted, on_command_line=True)
    try:
        found = Survey(given, reading(hints.with_changes({"encoding": ()})))
        if not hints.encoding or not found.reading.vetting.counts["undecodable"]:
            return found
    except PbdmtError:
        if not hints.encoding:
            raise
    return Survey(given, reading(hints))


def hold_out(surveys: list[Survey]) -> dict[str, list[tuple[str, ...]]]:
    """The sets that were not given. Cleaning takes their sentences out of the training text."""
    missing = [role for role in ("dev", "test") if all(s.given.role != role for s in surveys)]
    training = [s for s in surveys if s.given.role == "train"]
    taken = {key for s in surveys if s.given.role in ("dev", "test") for key in s.sample}
    rows = {
        key: row for s in reversed(training) for key, row in s.sample.items() if key not in taken
    }
    if len(rows) < 10 and missing:
        raise PbdmtError(
            f"{len(rows)} different usable pairs are too few to hold any out. See `pbdmt corpus`."
        )
    pairs = sum(s.usable for s in training)
    size = max(1, min(MOST_HELD_OUT, max(500, pairs // 100), pairs // 20, len(rows) // 3))
    chosen = [rows[key] for key in sorted(rows)[: size * len(missing)]]
    return {role: chosen[number :: len(missing)] for number, role in enumerate(missing)}
