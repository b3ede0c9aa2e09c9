"""Intervals that cover both the luck of the test set and the luck of training.

Each kind of luck adds a variance, and each variance is itself known only roughly. So an interval is
Student's, with Welch and Satterthwaite's degrees of freedom.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import variance
from typing import NamedTuple

from scipy.special import stdtr, stdtrit

from pbdmt.evaluation.statistics.significance import RESAMPLES, Estimate, mean

STATED_DEGREES = 4
"""A table's stated spread counts as much as one that was measured on five seeds."""


class Variance(NamedTuple):
    value: float
    degrees: float
    """Its degrees of freedom: the fewer, the less sure it is."""


@dataclass(frozen=True)
class Seeds:
    """One figure of one row, at each of its seeds."""

    estimates: Sequence[Estimate]
    share_a_model: bool = False
    """They have one teacher or parent in common, whose luck their own spread cannot show."""

    @property
    def degrees(self) -> int:
        return len(self.estimates) - 1

    @property
    def variance(self) -> float:
        if len(self.estimates) == 1:
            return 0.0
        return variance(estimate.value for estimate in self.estimates)


def usual_variance(stated_spread: float, rows: Iterable[Seeds]) -> float:
    """The variance between a typical row's seeds: the stated one, pooled with what rows show."""
    sum_of_squares = STATED_DEGREES * stated_spread**2
    degrees = STATED_DEGREES
    for row in rows:
        sum_of_squares += row.degrees * row.variance
        degrees += row.degrees
    return sum_of_squares / degrees


def spread_per_bleu(rows: Iterable[Seeds], bleu_rows: Iterable[Seeds]) -> float:
    """How much of a metric of unknown scale goes with 1 BLEU, judged by the test set's luck."""

    def test_set_luck(of: Iterable[Seeds]) -> float:
        return math.sqrt(sum(row.estimates[0].variance for row in of))

    return test_set_luck(rows) / (test_set_luck(bleu_rows) or 1.0)


@dataclass(frozen=True)
class Uncertain:
    """A figure, and all that might have made it come out otherwise."""

    estimate: Estimate
    measured: tuple[Variance, ...]
    """Training's luck, as each row's own seeds show it."""
    assumed: float
    """Training's luck that they cannot show, as a variance."""

    @classmethod
    def over(cls, seeds: Seeds, usual: float) -> "Uncertain":
        """The mean of a row's n seeds. `usual` is the table's `usual_variance`.

        A few seeds may agree by chance, so a seed's variance is taken as s^2 + usual / n, which is
        never zero. The mean has 1 / n of that, unless all the seeds owe their luck to one model.
        """
        n = len(seeds.estimates)
        measured = (Variance(seeds.variance / n, seeds.degrees),) if n > 1 else ()
        assumed = usual if seeds.share_a_model else usual / n**2
        return cls(mean(seeds.estimates), measured, assumed)

    @classmethod
    def of_one(cls, estimate: Estimate, row: Seeds, usual: float) -> "Uncertain":
        """One of a row's seeds, which tells as little of the row as any other would."""
        n = len(row.estimates)
        measured = (Variance(row.variance, row.degrees),) if n > 1 else ()
        assumed = usual if row.share_a_model else usual / n
        return cls(estimate, measured, assumed)

    def __sub__(self, other: "Uncertain") -> "Uncertain":
        """Both were scored on the same sentences, but each had its own luck in training."""
        return Uncertain(
            self.estimate - other.estimate,
            self.measured + other.measured,
            self.assumed + other.assumed,
        )

    @property
    def value(self) -> float:
        return self.estimate.value

    @property
    def _total_variance(self) -> Variance:
        of_test_set = Variance(self.estimate.variance, RESAMPLES - 1)
        parts = [of_test_set, Variance(self.assumed, STATED_DEGREES), *self.measured]
        total = sum(part.value for part in parts)
        if total == 0:  # equal outputs, or a metric that gives all sentences one score
            return of_test_set
        # The Welch-Satterthwaite equation.
        degrees = total**2 / sum(part.value**2 / part.degrees for part in parts)
        return Variance(total, degrees)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval."""
        total = self._total_variance
        t_quantile = float(stdtrit(total.degrees, 0.975))
        margin = t_quantile * math.sqrt(total.value)
        return self.value - margin, self.value + margin

    @property
    def p_value(self) -> float:
        """The two-sided p-value against a true value of 0."""
        total = self._total_variance
        if total.value == 0:
            return 1.0 if self.value == 0 else 0.0
        t = abs(self.value) / math.sqrt(total.value)
        return 2 * float(stdtr(total.degrees, -t))  # stdtr is Student's distribution function
