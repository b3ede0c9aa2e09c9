"""The metrics. To add one, write a `Scorer` in a file here, and list it in `SCORERS`."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from pbdmt.errors import PbdmtError, at, unknown
from pbdmt.evaluation.metrics.base import Scorer, Statistics
from pbdmt.evaluation.metrics.bleu import Bleu
from pbdmt.evaluation.metrics.chrf import Chrf, ChrfPlusPlus
from pbdmt.evaluation.metrics.comet import comet_scorer
from pbdmt.evaluation.metrics.length_ratio import LengthRatio
from pbdmt.evaluation.metrics.off_target import OffTarget
from pbdmt.evaluation.metrics.own import own_scorer
from pbdmt.evaluation.metrics.stored import are_stored, stored_statistics
from pbdmt.evaluation.metrics.ter import Ter
from pbdmt.evaluation.metrics.tokenized_bleu import (
    CompoundSplitBleu,
    NoDiacriticsBleu,
    PretokenizedBleu,
    TokenizedBleu,
)
from pbdmt.evaluation.off_target import Identifier
from pbdmt.study.settings.metrics import MetricChoice
from pbdmt.study.tables import Table

SCORERS: list[type[Scorer]] = [
    Bleu,
    Chrf,
    ChrfPlusPlus,
    Ter,
    TokenizedBleu,
    NoDiacriticsBleu,
    CompoundSplitBleu,
    PretokenizedBleu,
    OffTarget,
    LengthRatio,
]
"""In the order in which tables show them."""

LABELS = {scorer.name: scorer.label for scorer in SCORERS if scorer.is_standard}
"""The metrics of `pbdmt score`, which every table has too."""

CLAIM_METRIC = Bleu.name
"""The metric by which a claim is judged, unless it names another."""


def scorer_named(name: str) -> type[Scorer]:
    return {scorer.name: scorer for scorer in SCORERS}[name]


def chosen_scorer(choice: MetricChoice, comet_environment: Path | None = None) -> type[Scorer]:
    """The scorer of a metric that a user asked for."""
    if choice.kind == "comet":
        return comet_scorer(choice, comet_environment)
    built_in = [scorer.name for scorer in SCORERS]
    if choice.kind == "python":
        if choice.name in built_in:
            raise PbdmtError(f"pbdmt has a metric called {choice.name}. Rename your function.")
        return own_scorer(choice)
    built_in.remove(OffTarget.name)  # it needs samples of a table's languages
    if choice.name not in built_in:
        error = unknown("metric", choice.name, [*built_in, "comet"])
        raise PbdmtError(f"{error} Or give comet:MODEL, or FILE.py:FUNCTION.")
    return scorer_named(choice.name)


def scorers_of(table: Table, comet_environment: Path | None = None) -> list[type[Scorer]]:
    """The table's own metrics, and then those that its study asks for."""
    scorers = [scorer for scorer in SCORERS if scorer.suits(table)]
    scorers += [chosen_scorer(choice, comet_environment) for choice in table.metrics]
    return list(dict.fromkeys(scorers))


def check_metrics(table: Table) -> None:
    """Refuse an unknown metric, and a claim in one that the table does not have."""
    with at("metrics"):
        names = [scorer.name for scorer in scorers_of(table)]
    asked = {claim.metric: "claims" for claim in table.claims}
    for metric, key in (asked | dict.fromkeys(table.latex.metrics, "latex.metrics")).items():
        if metric not in names:
            error = unknown("metric", metric, names)
            raise PbdmtError(f"tables.{table.name}.{key}: {error} Others go under `metrics`.")


class Metric:
    """A metric by its name, bound to a test set. It checks the text, and hands it to a `Scorer`.

    `references` has one list of lines for each set of references. A metric that is not among
    `SCORERS` brings its own `scorer`.
    """

    def __init__(
        self,
        name: str,
        language: str,
        references: Sequence[Sequence[str]],
        identifier: Identifier | None = None,
        *,
        source: Sequence[str] | None = None,
        scorer: type[Scorer] | None = None,
    ) -> None:
        self.name = name
        self.scorer = scorer or scorer_named(name)
        self.lines = len(references[0])
        if not self.lines or any(len(lines) != self.lines for lines in references):
            sizes = ", ".join(str(len(lines)) for lines in references)
            raise PbdmtError(f"references must be equally long and not empty; lines: {sizes}.")
        self._normalised_a_line = False
        references = [self._normalised(lines) for lines in references]
        self._scorer = self.scorer(language, references, identifier, source)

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

    def has_stored(self, hypotheses: Sequence[str], folder: Path | None) -> bool:
        return folder is not None and are_stored(self._scorer, self._normalised(hypotheses), folder)

    def from_counts(self, counts: Statistics) -> float:
        """The score of the sentences whose statistics add up to `counts`."""
        return self._scorer.from_counts(counts)

    def score(self, hypotheses: Sequence[str]) -> float:
        return self.from_counts(self.statistics(hypotheses).sum(axis=0))
