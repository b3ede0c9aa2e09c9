"""The luck of the test set: a paired bootstrap over its sentences (Koehn, 2004)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.metrics.base import Statistics

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A score on the test set, and on each resample of it."""

    value: float
    samples: NDArray[np.float64]
    """[RESAMPLES]. Sample i of two systems is of the same sentences."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.samples - other.samples)

    @property
    def variance(self) -> float:
        return float(self.samples.var(ddof=1))


def resamples(lines: int, seed: int) -> NDArray[np.float64]:
    """How often each resample draws each sentence, [RESAMPLES, lines]."""
    uniform = np.full(lines, 1 / lines)
    draws = np.random.default_rng(seed).multinomial(lines, uniform, RESAMPLES)
    return draws.astype(np.float64)


def estimate(metric: Metric, statistics: Statistics, draws: NDArray[np.float64]) -> Estimate:
    """Score a system from its sentences' statistics, on the test set and on these resamples."""
    resampled_counts = draws @ statistics  # [RESAMPLES, lines] x [lines, counts]
    samples = np.array([metric.from_counts(counts) for counts in resampled_counts])
    return Estimate(metric.from_counts(statistics.sum(axis=0)), samples)


def mean(estimates: Sequence[Estimate]) -> Estimate:
    value = np.mean([each.value for each in estimates])
    samples = np.mean([each.samples for each in estimates], axis=0)
    return Estimate(float(value), samples)
