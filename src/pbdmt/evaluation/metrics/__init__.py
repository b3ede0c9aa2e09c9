"""The metrics. To add one, write a `Scorer` in a file here, and list it in `SCORERS`."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from pbdmt.errors import PbdmtError
from pbdmt.evaluation.metrics.base import Scorer, Statistics
from pbdmt.evaluation.metrics.bleu import Bleu
from pbdmt.evaluation.metrics.chrf import Chrf
from pbdmt.evaluation.metrics.off_target import OffTarget
from pbdmt.evaluation.metrics.stored import stored_statistics
from pbdmt.evaluation.metrics.tokenized_bleu import (
    CompoundSplitBleu,
    NoDiacriticsBleu,
    TokenizedBleu,
)
from pbdmt.evaluation.off_target import Identifier
from pbdmt.study.tables import Table

SCORERS: list[type[Scorer]] = [
    Bleu,
    Chrf,
    TokenizedBleu,
    NoDiacriticsBleu,
    CompoundSplitBleu,
    OffTarget,
]
"""In the order in which tables show them."""

LABELS = {scorer.name: scorer.label for scorer in SCORERS if scorer.is_standard}
"""The metrics of `pbdmt score`, which every table has too."""

CLAIM_METRIC = Bleu.name
"""The metric by which claims are judged."""


def scorer_named(name: str) -> type[Scorer]:
    return {scorer.name: scorer for scorer in SCORERS}[name]


def scorers_of(table: Table) -> list[type[Scorer]]:
    return [scorer for scorer in SCORERS if scorer.suits(table)]


class Metric:
    """A metric by its name, bound to a test set. It checks the text, and hands it to a `Scorer`.

    `references` has one list of lines for each set of references.
    """

    def __init__(
        self,
        name: str,
        language: str,
        references: Sequence[Sequence[str]],
        identifier: Identifier | None = None,
    ) -> None:
        self.name = name
        self.lines = len(references[0])
        if not self.lines or any(len(lines) != self.lines for lines in references):
            sizes = ", ".join(str(len(lines)) for lines in references)
            raise PbdmtError(f"references must be equally long and not empty; lines: {sizes}.")
        self._normalised_a_line = False
        references = [self._normalised(lines) for lines in references]
        self._scorer = scorer_named(name)(language, references, identifier)

    def _normalised(self, lines: Sequence[str]) -> list[str]:
        """Models learn and write NFC, and é is the same letter as e with an accent after it."""
        normalised = [unicodedata.normalize("NFC", line) for line in lines]
        if normalised != list(lines):
            self._normalised_a_line = True
        return normalised

    @property
    def signature(self) -> str:
        """What another program needs to know to get the scores that this has given so far."""
        if self._normalised_a_line:
            return f"{self._scorer.signature}|unicode:NFC"
        return self._scorer.signature

    def statistics(self, hypotheses: Sequence[str], folder: Path | None = None) -> Statistics:
        """Each sentence's counts, [lines, counts]. Their sum over any sample gives its score.

        With a `folder`, they are computed only if it does not hold them yet, and are kept there.
        """
        if len(hypotheses) != self.lines:
            raise PbdmtError(
                f"there are {len(hypotheses)} translations for {self.lines} references."
            )
        hypotheses = self._normalised(hypotheses)
        if folder is None:
            return self._scorer.statistics(hypotheses)
        return stored_statistics(self._scorer, hypotheses, folder)

    def from_counts(self, counts: Statistics) -> float:
        """The score of the sentences whose statistics add up to `counts`."""
        return self._scorer.from_counts(counts)

    def score(self, hypotheses: Sequence[str]) -> float:
        return self.from_counts(self.statistics(hypotheses).sum(axis=0))
