"""The luck of the test set: a paired bootstrap over its sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.off_target import OffTarget

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    value: float
    samples: NDArray[np.float64]
    """The value on each resampled test set. Sample i of two systems is of the same sentences."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.samples - other.samples)

    @property
    def variance(self) -> float:
        return float(self.samples.var(ddof=1))


def resamples(lines: int, seed: int) -> NDArray[np.float64]:
    """How often each resample draws each sentence. [RESAMPLES, lines]"""
    counts = np.random.default_rng(seed).multinomial(lines, np.full(lines, 1 / lines), RESAMPLES)
    return counts.astype(np.float64)


def estimate(
    metric: Metric | OffTarget, hypotheses: Sequence[str], draws: NDArray[np.float64]
) -> Estimate:
    statistics = metric.statistics(hypotheses)
    samples = np.array([metric.from_counts(counts) for counts in draws @ statistics])
    return Estimate(metric.from_counts(statistics.sum(axis=0)), samples)


def mean(estimates: Sequence[Estimate]) -> Estimate:
    values, samples = [e.value for e in estimates], [e.samples for e in estimates]
    return Estimate(float(np.mean(values)), np.mean(samples, axis=0))
