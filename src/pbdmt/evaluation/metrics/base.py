"""What a metric declares: its counts for a sentence, their score, and how tables show it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from pbdmt.evaluation.off_target import Identifier
from pbdmt.study.tables import Table

Statistics = NDArray[np.float64]


def references_by_line(references: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return each line's references. A blank is a missing one, unless the line has no other."""
    by_line = zip(*references, strict=True)
    return [[line for line in given if line.strip()] or list(given) for given in by_line]


@dataclass
class Scorer(ABC):
    """One metric's arithmetic on one test set.

    Costly preparation waits for the first call of `statistics`, since a table whose statistics are
    all stored needs only `signature` and `from_counts`.
    """

    name: ClassVar[str]
    """Its name in `scores.csv`."""
    label: ClassVar[str]
    """The heading of its grid in a table."""
    version: ClassVar[int] = 1
    """Raise it when a fix changes `statistics`. This metric alone is then computed again."""
    is_standard: ClassVar[bool] = True
    """Every table has it, and so has `pbdmt score`. Others must be asked for, or say `suits`."""
    is_costly: ClassVar[bool] = False
    """Only a table's own job computes it. A report made before that shows it as missing."""
    higher_is_better: ClassVar[bool] = True
    has_a_best: ClassVar[bool] = True
    """Without one, it only describes the output, and no row wins by it."""
    lowest: ClassVar[float] = 0.0
    highest: ClassVar[float] = 100.0
    """Scores, and so their intervals, lie between `lowest` and this."""
    spread_per_bleu: ClassVar[float | None] = 1.0
    """By how much its scores are taken to differ between seeds whose BLEU differs by 1. For a
    metric whose scale is not known, `intervals.spread_per_bleu` measures it."""
    shown_times: ClassVar[float] = 1.0
    """Tables show a score times this."""
    decimals: ClassVar[int] = 1
    difference_label: ClassVar[str] = "gain"
    """What a table calls a row's difference from the first row."""
    stands_beside_bleu: ClassVar[bool] = False
    """The grid of BLEU shows its average too."""
    published_as: ClassVar[str | None] = None
    """The metric under whose name the papers print it, if that is another."""

    language: str
    references: Sequence[Sequence[str]]
    """One list of lines for each set of references, in NFC."""
    identifier: Identifier | None = None
    """It tells languages apart, if the table has `language_samples`."""
    source: Sequence[str] | None = None

    @cached_property
    def line_references(self) -> list[list[str]]:
        return references_by_line(self.references)

    @cached_property
    def reference_count(self) -> str:
        """How many references a line has, in the words of sacreBLEU's signatures."""
        counts = set(map(len, self.line_references))
        return str(counts.pop()) if len(counts) == 1 else "var"

    @classmethod
    def as_gain(cls, difference: float) -> float:
        """A difference of two scores, with the sign that makes an improvement positive."""
        return difference if cls.higher_is_better else -difference

    @classmethod
    def suits(cls, table: Table) -> bool:
        """Whether this table reports it unasked."""
        return cls.is_standard

    @property
    @abstractmethod
    def signature(self) -> str:
        """The settings and the libraries' versions that the scores depend on."""

    @abstractmethod
    def statistics(self, hypotheses: Sequence[str]) -> Statistics:
        """Each sentence's sufficient statistics, [lines, counts]."""

    @abstractmethod
    def from_counts(self, counts: Statistics) -> float:
        """The score of a sample of sentences, from the sum of their statistics, [counts]."""
