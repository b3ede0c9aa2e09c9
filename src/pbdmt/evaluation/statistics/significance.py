"""The luck of the test set: a paired bootstrap over its sentences (Koehn, 2004)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.metrics.base import Statistics

RESAMPLES = 1000
LEVEL = 0.05
"""A difference is significant if its two-sided p-value is below this."""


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


def resamples(lines: int) -> NDArray[np.float64]:
    """How often each resample draws each sentence, [RESAMPLES, lines].

    They are always the same. That pairs the systems, and the directions of a multi-way test set.
    It does no harm where two test sets of one size are unrelated, since their lines then are too.
    """
    uniform = np.full(lines, 1 / lines)
    draws = np.random.default_rng(0).multinomial(lines, uniform, RESAMPLES)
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


def paired_bootstrap_p_value(difference: Estimate) -> float:
    """The p-value of sacreBLEU's `--paired-bs`. It is about half of a two-sided one."""
    if difference.value == 0 and not difference.samples.any():
        return 1.0  # sacreBLEU gives equal outputs its smallest p-value
    distances = np.abs(difference.samples)
    as_large = np.sum(distances - distances.mean() > abs(difference.value))
    return float((as_large + 1) / (len(distances) + 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for their number, by Holm's (1979) method."""
    adjusted = [1.0] * len(p_values)
    highest_so_far = 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        remaining = len(p_values) - rank
        highest_so_far = max(highest_so_far, remaining * p_values[index])
        adjusted[index] = min(1.0, highest_so_far)
    return adjusted
