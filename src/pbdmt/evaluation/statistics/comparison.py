"""Comparing any systems' outputs with a baseline's, without a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pbdmt.evaluation.metrics import Metric
from pbdmt.evaluation.outputs import ScoredOutputs, System
from pbdmt.evaluation.statistics.intervals import (
    Seeds,
    Uncertain,
    Variance,
    spread_per_bleu,
    usual_variance,
)
from pbdmt.evaluation.statistics.significance import (
    LEVEL,
    estimate,
    holm,
    mean,
    paired_bootstrap_p_value,
    resamples,
)

DEFAULT_SEED_SPREAD = 0.5
"""In BLEU, as in a study's tables."""
FEWEST_LINES = 10
"""Resamples of fewer lines say nothing of other test sets, so no difference is then decided."""
MOST_LINES = 200_000
"""The resamples take 16 kB a line."""


class Difference(NamedTuple):
    """One system in one metric, against the baseline. The baseline's own line has only a value."""

    system: str
    metric: str
    value: float
    """The mean over its seeds."""
    delta: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    """The 95% interval of `delta`, for this comparison alone."""
    p_value: float | None = None
    """Of this comparison alone: sacreBLEU's, or Student's if training's luck is covered."""
    verdict: str = "baseline"
    p_adjusted: float | None = None
    """Two-sided, and corrected for the number of comparisons. The verdict follows from it."""
    covers_training: bool | None = None
    seeds: int = 1
    deviation: float | None = None
    """The standard deviation between its seeds."""
    signature: str = ""


@dataclass(frozen=True)
class Comparison:
    outputs: ScoredOutputs
    systems: Sequence[System]
    """The baseline comes first."""
    metrics: Sequence[Metric]
    differences: Sequence[Difference]
    """Metric by metric, each in the order of `systems`."""
    seed_spread: float

    def in_metric(self, metric: Metric) -> list[Difference]:
        return [line for line in self.differences if line.metric == metric.name]


def _verdict(gain: float, p_adjusted: float, *, is_identical: bool) -> str:
    if is_identical:
        return "no difference"
    if p_adjusted >= LEVEL:
        return "undecided"
    return "better" if gain > 0 else "worse"


def _score_line(system: System, metric: Metric, seeds: Seeds) -> Difference:
    return Difference(
        system=system.name,
        metric=metric.name,
        value=mean(seeds.estimates).value,
        seeds=len(system.seeds),
        deviation=float(np.sqrt(seeds.variance)) if seeds.degrees else None,
        signature=metric.signature,
    )


def _differences(
    systems: Sequence[System],
    metric: Metric,
    rows: Sequence[Seeds],
    usual: Variance,
    *,
    always_covers_training: bool,
) -> list[Difference]:
    """`rows` has each system's scores, and `usual` is a typical one's variance between seeds."""
    baseline, *rivals = rows
    lines = []
    two_sided = []
    for system, row in zip(systems[1:], rivals, strict=True):
        covers_training = always_covers_training or row.degrees > 0 or baseline.degrees > 0
        assumed = usual if covers_training else usual.times(0)
        delta = Uncertain.over(row, assumed) - Uncertain.over(baseline, assumed)
        low, high = delta.interval
        p_value = delta.p_value if covers_training else paired_bootstrap_p_value(delta.estimate)
        two_sided.append(delta.p_value if metric.lines >= FEWEST_LINES else 1.0)
        lines.append(
            _score_line(system, metric, row)._replace(
                delta=delta.value,
                ci_low=low,
                ci_high=high,
                p_value=p_value,
                covers_training=covers_training,
            )
        )

    judged = [_score_line(systems[0], metric, baseline)]
    for system, line, p_adjusted in zip(systems[1:], lines, holm(two_sided), strict=True):
        gain = metric.scorer.as_gain(line.value - judged[0].value)
        is_identical = sorted(system.seeds) == sorted(systems[0].seeds)
        verdict = _verdict(gain, p_adjusted, is_identical=is_identical)
        judged.append(line._replace(p_adjusted=p_adjusted, verdict=verdict))
    return judged


def compare_systems(
    outputs: ScoredOutputs,
    systems: Sequence[System],
    metrics: Sequence[Metric],
    seed_spread: float | None = None,
) -> Comparison:
    """Compare each system with the first, in each metric.

    Between two single files, only the luck of the test set is covered, unless a `seed_spread` says
    by how much BLEU differs between seeds.
    """
    draws = resamples(outputs.lines)

    def rows_in(metric: Metric) -> list[Seeds]:
        rows = []
        for system in systems:
            statistics = [outputs.statistics(metric, lines) for lines in system.seeds]
            rows.append(Seeds([estimate(metric, counts, draws) for counts in statistics]))
        return rows

    spread = seed_spread or DEFAULT_SEED_SPREAD
    differences = []
    for metric in metrics:
        rows = rows_in(metric)
        scale = metric.scorer.spread_per_bleu or spread_per_bleu(rows, rows_in(outputs.bleu))
        usual = usual_variance(spread * scale, rows)
        differences += _differences(
            systems, metric, rows, usual, always_covers_training=seed_spread is not None
        )
    return Comparison(outputs, systems, metrics, differences, spread)
