"""What every corpus goes through once its rows are read, whatever its format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from pbdmt.corpus.drift import Lengths
from pbdmt.corpus.entities import is_escaped, unescaped
from pbdmt.corpus.identity import mismatch
from pbdmt.corpus.streams import DAMAGE, SAVE_AS_UTF8, UndecodableError
from pbdmt.errors import PbdmtError

SAMPLE = 10_000
"""The first rows, from which languages and escaping are judged."""

Row = tuple[str, ...]


@dataclass
class Vetting:
    languages: Sequence[str]
    trusted: bool = False
    """The user vouches for its languages and its alignment."""
    evaluated: bool = False
    """It is a development or a test set, which must lose no line."""
    on_command_line: bool = False
    counts: Counter[str] = field(default_factory=Counter)

    def summary(self) -> list[str]:
        words = {
            "unescaped": "wrote out entities such as &amp; in {:,} rows",
            "undecodable": "left out {:,} rows with a NUL or an invalid byte",
        }
        return [words[what].format(count) for what, count in self.counts.items()]

    def _refusal(self, name: object, cause: str, fix: str) -> PbdmtError:
        option = "give --trust" if self.on_command_line else "give the corpus `trust: true`"
        return PbdmtError(f"{name}: {cause}. {fix} If it is right as it is, {option}.")

    def _check_languages(self, sample: Sequence[Row], name: object) -> None:
        if not (found := mismatch(sample, self.languages)):
            return
        fix = "Correct the language or the file."
        if found.swapped:
            columns = "--columns 2,1" if self.on_command_line else "`columns: [2, 1]`"
            fix = f"Swap the two files, or name a table's columns, as in {columns}."
        raise self._refusal(name, found.cause, fix)

    def rows(self, rows: Iterator[Row], name: object) -> Iterator[Row]:
        """With entities written out. Drift shows only once all rows are read."""
        sample = list(islice(rows, SAMPLE))
        if not self.trusted:
            self._check_languages(sample, name)
        escaped = [is_escaped(side) for side in zip(*sample, strict=True)]
        lengths = Lengths() if len(self.languages) == 2 and not self.trusted else None
        for raw in chain(sample, rows):
            row = raw
            if any(escaped):
                row = tuple(unescaped(t) if e else t for t, e in zip(raw, escaped, strict=True))
            if row != raw:
                self.counts["unescaped"] += 1
            if lengths:
                lengths.add(row)
            yield row
        if lengths and (cause := lengths.drift()):
            raise self._refusal(name, cause, "Look for a lost or an extra line there.")

    def is_damaged(self, texts: Sequence[str], name: object, line: int) -> bool:
        """Whether a row must be left out, for a byte that is not text."""
        if DAMAGE not in "".join(texts):
            return False
        if self.evaluated:
            raise UndecodableError(
                f"{name}, line {line} has a NUL or a byte that is not valid UTF-8, and a "
                f"development or test set must lose no line. {SAVE_AS_UTF8}"
            )
        self.counts["undecodable"] += 1
        return True
