"""What the metrics that sacreBLEU computes have in common."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from pbdmt.evaluation.metrics.base import Scorer, Statistics

LINES_AT_ONCE = 1000
"""sacreBLEU keeps every n-gram of its references, which for chrF is 70 kB a line."""
CHUNKS_KEPT = 3
"""So the references of a test set of the usual size are read once, for all of a table's rows."""


class SacreBleuScorer(Scorer):
    @abstractmethod
    def sacrebleu_metric(self, references: Sequence[Sequence[str]]) -> Any:
        """sacreBLEU's own object for the metric, bound to these references."""

    def preprocess(self, line: str) -> str:
        """What happens to a hypothesis or a reference before sacreBLEU sees it."""
        return line

    @cached_property
    def _formula(self) -> Any:
        """It serves for signatures and sums, which need to know only how many references exist."""
        return self.sacrebleu_metric([lines[:1] for lines in self.references])

    @cached_property
    def _preprocessed_references(self) -> list[list[str]]:
        return [list(map(self.preprocess, lines)) for lines in self.references]

    @cached_property
    def _metric_for_chunk(self) -> Callable[[int], Any]:
        @lru_cache(maxsize=CHUNKS_KEPT)
        def metric_for_chunk(start: int) -> Any:
            chunk = slice(start, start + LINES_AT_ONCE)
            return self.sacrebleu_metric([lines[chunk] for lines in self._preprocessed_references])

        return metric_for_chunk

    @property
    def signature(self) -> str:
        return str(self._formula.get_signature())

    def statistics(self, hypotheses: Sequence[str]) -> Statistics:
        counts = []
        for start in range(0, len(hypotheses), LINES_AT_ONCE):
            chunk = [self.preprocess(line) for line in hypotheses[start : start + LINES_AT_ONCE]]
            counts += self._metric_for_chunk(start)._extract_corpus_statistics(chunk, None)
        return np.array(counts, dtype=np.float64)

    def from_counts(self, counts: Statistics) -> float:
        return float(self._formula._compute_score_from_stats(counts.tolist()).score)
