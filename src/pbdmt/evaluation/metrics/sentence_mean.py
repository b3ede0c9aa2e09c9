"""What the metrics have in common whose score is the mean of their sentences' scores."""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from pbdmt.evaluation.metrics.base import Scorer, Statistics


class SentenceMean(Scorer):
    is_standard = False
    lowest = -math.inf
    highest = math.inf
    spread_per_bleu = None

    @abstractmethod
    def sentence_scores(self, hypotheses: Sequence[str]) -> Sequence[float]: ...

    def statistics(self, hypotheses: Sequence[str]) -> Statistics:
        """For each sentence, its score, and a 1 that counts it."""
        return np.array([[score, 1.0] for score in self.sentence_scores(hypotheses)])

    def from_counts(self, counts: Statistics) -> float:
        total, sentences = counts
        return float(total / sentences)
