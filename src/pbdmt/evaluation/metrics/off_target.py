"""The share of outputs that are empty, or not in the language that was asked for."""

from collections.abc import Sequence

import numpy as np

from pbdmt.evaluation.metrics.base import Scorer, Statistics
from pbdmt.study.tables import Table


class OffTarget(Scorer):
    name = "off_target"
    label = "off target, %"
    is_standard = False
    higher_is_better = False
    highest = 1.0
    spread_per_bleu = 0.05
    shown_times = 100
    difference_label = "change"
    stands_beside_bleu = True

    @classmethod
    def suits(cls, table: Table) -> bool:
        return bool(table.language_samples)

    @property
    def signature(self) -> str:
        assert self.identifier is not None
        return self.identifier.signature

    def statistics(self, hypotheses: Sequence[str]) -> Statistics:
        """For each sentence, whether it is off target, and a 1 that counts it."""
        assert self.identifier is not None
        return np.array([[self.identifier(line) != self.language, 1.0] for line in hypotheses])

    def from_counts(self, counts: Statistics) -> float:
        off_target, sentences = counts
        return float(off_target / sentences)
