"""What the metrics that follow sacreBLEU have in common. It gives their formulae and signatures."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbdmt.corpus.text import chunks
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
    def _chunks(self) -> list[tuple[list[int], list[list[str]]]]:
        """The indices of some lines with equally many references, and those, preprocessed."""
        by_count = defaultdict(list)
        for index, references in enumerate(self.line_references):
            by_count[len(references)].append(index)
        found = []
        for indices in by_count.values():
            for chunk in chunks(indices, LINES_AT_ONCE):
                sets = zip(*(self.line_references[index] for index in chunk), strict=True)
                found.append((chunk, [list(map(self.preprocess, lines)) for lines in sets]))
        return found

    @property
    def signature(self) -> str:
        signature = self.formula.get_signature()
        signature.update("nrefs", self.reference_count)
        return str(signature)

    def statistics(self, hypotheses: Sequence[str]) -> Statistics:
        order = []
        counts = []
        for indices, references in self._chunks:
            order += indices
            lines = [self.preprocess(hypotheses[index]) for index in indices]
            counts.append(self.count(lines, references))
        return np.concatenate(counts, dtype=np.float64)[np.argsort(order)]

    def from_counts(self, counts: Statistics) -> float:
        return float(self.formula._compute_score_from_stats(counts.tolist()).score)
