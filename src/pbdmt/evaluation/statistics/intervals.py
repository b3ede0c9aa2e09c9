"""Intervals that cover both the test set's variance and training's, and count neither twice.

Each variance is itself known only roughly. So an interval is Student's, with Welch and
Satterthwaite's degrees of freedom.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import variance
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from pbdmt.evaluation.statistics.significance import LEVEL, RESAMPLES, Estimate, mean

STATED_DEGREES = 4
"""A table's stated spread counts as much as one that was measured on five seeds."""


class Variance(NamedTuple):
    value: float
    degrees: float
    """Its degrees of freedom: the fewer, the less sure it is."""

    def times(self, factor: float) -> "Variance":
        return Variance(factor * self.value, self.degrees)


NO_VARIANCE = Variance(0.0, STATED_DEGREES)


def total_variance(
    of_test_set: Variance, measured: Sequence[Variance], borrowed: Variance, overlap: float
) -> Variance:
    """Add the parts that `Uncertain` describes, with Satterthwaite's (1946) degrees of freedom."""
    # The pool that lent a variance holds these rows' own degrees, which count once.
    degrees_of_others = borrowed.degrees - sum(part.degrees for part in measured)
    borrowed = Variance(borrowed.value, max(STATED_DEGREES, degrees_of_others))
    parts = [of_test_set, *measured, borrowed]
    total = sum(part.value for part in parts) - min(overlap, of_test_set.value)
    if total == 0:  # equal outputs, or a metric that gives all sentences one score
        return NO_VARIANCE
    return Variance(total, total**2 / sum(part.value**2 / part.degrees for part in parts))


@dataclass(frozen=True)
class Seeds:
    """One figure of one row, at each of its seeds."""

    estimates: Sequence[Estimate]

    @property
    def degrees(self) -> int:
        return len(self.estimates) - 1

    @property
    def variance(self) -> float:
        if not self.degrees:
            return 0.0
        return variance(estimate.value for estimate in self.estimates)

    @property
    def sentence_variance(self) -> float:
        """The part of `variance` that a larger test set would remove.

        Two seeds get different sentences right. The bootstrap sees that too: it is how far their
        scores move apart from one resample to the next.
        """
        if not self.degrees:
            return 0.0
        samples = np.array([each.samples for each in self.estimates])  # [seeds, RESAMPLES]
        moves = samples - samples.mean(axis=1, keepdims=True)
        return min(float(moves.var(axis=0, ddof=1).mean()), self.variance)


def usual_variance(stated_spread: float, rows: Iterable[Seeds]) -> Variance:
    """Training's variance in a typical row: the stated one, pooled with what the rows show."""
    sum_of_squares = STATED_DEGREES * stated_spread**2
    degrees = STATED_DEGREES
    for row in rows:
        sum_of_squares += row.degrees * (row.variance - row.sentence_variance)
        degrees += row.degrees
    return Variance(sum_of_squares / degrees, degrees)


def spread_per_bleu(rows: Iterable[Seeds], bleu_rows: Iterable[Seeds]) -> float:
    """How much of a metric of unknown scale goes with 1 BLEU, by their standard errors."""

    def standard_error(of: Iterable[Seeds]) -> float:
        return math.sqrt(sum(row.estimates[0].variance for row in of))

    return standard_error(rows) / (standard_error(bleu_rows) or 1.0)


@dataclass(frozen=True)
class Uncertain:
    """A figure, and all that might have made it come out otherwise."""

    estimate: Estimate
    measured: tuple[Variance, ...]
    """Training's variance, as each row's own seeds show it."""
    borrowed: Variance
    """A share of the table's usual variance, for what so few seeds cannot show."""
    overlap: float
    """What both `measured` and the bootstrap of `estimate` hold."""

    @classmethod
    def _mean_of(cls, count: int, estimate: Estimate, row: Seeds, usual: Variance) -> "Uncertain":
        """A few seeds may agree by chance, so one of n has the variance s^2 + usual / n."""
        n = len(row.estimates)
        measured = (Variance(row.variance / count, row.degrees),) if row.degrees else ()
        return cls(estimate, measured, usual.times(1 / n / count), row.sentence_variance / count)

    @classmethod
    def over(cls, row: Seeds, usual: Variance) -> "Uncertain":
        """The mean of a row's seeds. `usual` is the table's `usual_variance`."""
        return cls._mean_of(len(row.estimates), mean(row.estimates), row, usual)

    @classmethod
    def of_one(cls, estimate: Estimate, row: Seeds, usual: Variance) -> "Uncertain":
        """One of a row's seeds, which tells as little of the row as any other would."""
        return cls._mean_of(1, estimate, row, usual)

    def __sub__(self, other: "Uncertain") -> "Uncertain":
        """Both were scored on the same sentences, and borrow from one estimate."""
        return Uncertain(
            self.estimate - other.estimate,
            self.measured + other.measured,
            Variance(self.borrowed.value + other.borrowed.value, self.borrowed.degrees),
            self.overlap + other.overlap,
        )

    @property
    def value(self) -> float:
        return self.estimate.value

    @property
    def _total_variance(self) -> Variance:
        of_test_set = Variance(self.estimate.variance, RESAMPLES - 1)
        return total_variance(of_test_set, self.measured, self.borrowed, self.overlap)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval."""
        total = self._total_variance
        margin = float(stdtrit(total.degrees, 1 - LEVEL / 2)) * math.sqrt(total.value)
        return self.value - margin, self.value + margin

    @property
    def p_value(self) -> float:
        """The two-sided p-value against a true value of 0."""
        total = self._total_variance
        if total.value == 0:
            return 1.0 if self.value == 0 else 0.0
        t = abs(self.value) / math.sqrt(total.value)
        return 2 * float(stdtr(total.degrees, -t))  # stdtr is Student's distribution function
