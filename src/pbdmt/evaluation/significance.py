"""The paired bootstrap, over sentences and over seeds."""

from collections.abc import Mapping, Sequence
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
    def interval(self) -> tuple[float, float]:
        """The central 95% of the samples."""
        low, high = np.percentile(self.samples, [2.5, 97.5])
        return float(low), float(high)

    @property
    def p_value(self) -> float:
        """Two-sided: how often the samples stray from their mean as far as the value is from 0."""
        stray = np.abs(self.samples - self.samples.mean())
        return float((1 + (stray >= abs(self.value)).sum()) / (1 + len(stray)))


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


def over_seeds(by_seed: Mapping[int, Estimate]) -> Estimate:
    """The mean over seeds, with the seeds resampled too.

    Rows with the same seeds get the same draws. That pairs them, as a seed gives both the same
    initial weights and the same batches.
    """
    seeds = sorted(by_seed)
    samples = np.stack([by_seed[seed].samples for seed in seeds], axis=1)  # [RESAMPLES, seeds]
    drawn = np.random.default_rng(seeds).integers(len(seeds), size=samples.shape)
    value = mean(list(by_seed.values())).value
    return Estimate(value, np.take_along_axis(samples, drawn, axis=1).mean(axis=1))


def verdict(gain: Estimate) -> str:
    low, high = gain.interval
    return "reproduced" if low > 0 else "contradicted" if high < 0 else "inconclusive"
