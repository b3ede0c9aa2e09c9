"""What the metrics that follow sacreBLEU have in common. It gives their formulae and signatures."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbdmt.evaluation.metrics.base import Scorer, Statistics

LINES_AT_ONCE = 200
"""So many lines' n-grams fit a CPU's cache."""


class SacreBleuScorer(Scorer):
    @abstractmethod
    def sacrebleu_metric(self, references: Sequence[Sequence[str]]) -> Any:
        """sacreBLEU's own object for the metric, bound to these references."""

    @abstractmethod
    def count(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> ArrayLike:
        """Return sacreBLEU's statistics of some preprocessed lines."""

    def preprocess(self, line: str) -> str:
        """What happens to a hypothesis or a reference before it is counted."""
        return line

    @cached_property
    def formula(self) -> Any:
        """It serves for signatures and sums, which need to know only how many references exist."""
        return self.sacrebleu_metric([lines[:1] for lines in self.references])

    @cached_property
    def _preprocessed_references(self) -> list[list[str]]:
        return [list(map(self.preprocess, lines)) for lines in self.references]

    @property
    def signature(self) -> str:
        return str(self.formula.get_signature())

    def statistics(self, hypotheses: Sequence[str]) -> Statistics:
        counts = []
        for start in range(0, len(hypotheses), LINES_AT_ONCE):
            chunk = slice(start, start + LINES_AT_ONCE)
            references = [lines[chunk] for lines in self._preprocessed_references]
            counts.append(self.count(list(map(self.preprocess, hypotheses[chunk])), references))
        return np.concatenate(counts, dtype=np.float64)

    def from_counts(self, counts: Statistics) -> float:
        return float(self.formula._compute_score_from_stats(counts.tolist()).score)
