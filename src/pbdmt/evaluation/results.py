"""From a table's runs to its scores and the verdicts on its claims."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pbdmt.evaluation.metrics import LABELS, Metric
from pbdmt.evaluation.published import Published
from pbdmt.evaluation.runs import RowRun
from pbdmt.evaluation.significance import Estimate, estimate, mean, over_seeds, resamples, verdict
from pbdmt.study.base import sides
from pbdmt.study.tables import AVERAGE, Column, Table

CLAIM_METRIC = "bleu"


class Score(NamedTuple):
    """A row of scores.csv. `p_value` is of the difference from the table's first row."""

    table: str
    system: str
    test_set: str
    direction: str
    seed: int
    metric: str
    value: float
    ci_low: float
    ci_high: float
    p_value: float | None
    published: float | None
    signature: str


class Finding(NamedTuple):
    """A row of claims.csv. `seeds` counts those of the row that has fewer."""

    table: str
    claim: str
    published_delta: float | None
    measured_delta: float
    ci_low: float
    ci_high: float
    seeds: int
    verdict: str


@dataclass(frozen=True)
class Results:
    scores: list[Score]
    findings: list[Finding]


_Estimates = dict[tuple[str, Column, str], dict[int, Estimate]]
"""By system, column and metric, then by seed."""


def _estimate_all(
    table: Table, runs: Sequence[RowRun], references: Mapping[Column, Sequence[str]]
) -> tuple[_Estimates, dict[tuple[Column, str], str]]:
    found: _Estimates = {}
    signatures = {}
    for number, (column, lines) in enumerate(references.items()):
        draws = resamples(len(lines), seed=number)
        for name in LABELS:
            metric = Metric(name, sides(column.direction)[1], [lines])
            signatures[column, name] = metric.signature
            for run in runs:
                if column in run.translations:
                    scored = estimate(metric, run.translations[column], draws)
                    found.setdefault((run.system, column, name), {})[run.seed] = scored
    for run in runs:
        if len(table.columns) > 1 and set(table.columns) <= set(run.translations):
            for name in LABELS:
                cells = [found[run.system, column, name][run.seed] for column in table.columns]
                found.setdefault((run.system, AVERAGE, name), {})[run.seed] = mean(cells)
                signatures[AVERAGE, name] = "mean of the columns"
    return found, signatures


def _findings(table: Table, found: _Estimates, published: Published) -> Iterator[Finding]:
    for claim in table.claims:
        better, worse = (
            found.get((s, table.summary, CLAIM_METRIC)) for s in (claim.better, claim.worse)
        )
        if better and worse:
            gain, seeds = over_seeds(better) - over_seeds(worse), min(len(better), len(worse))
            theirs = published.gain(table.name, claim.better, claim.worse)
            yield Finding(
                table.name, claim.text, theirs, gain.value, *gain.interval, seeds, verdict(gain)
            )


def evaluate(
    table: Table,
    runs: Sequence[RowRun],
    references: Mapping[Column, Sequence[str]],
    published: Published,
    full_scale: bool,
) -> Results:
    """Published scores stand beside ours only at `full_scale`; otherwise only gains compare."""
    found, signatures = _estimate_all(table, runs, references)
    baseline, scores = table.rows[0].system, []
    for run in runs:
        for (column, metric), signature in signatures.items():
            if (own := found.get((run.system, column, metric), {}).get(run.seed)) is None:
                continue
            p_value = None
            if run.system != baseline and (base := found.get((baseline, column, metric))):
                p_value = (own - (base.get(run.seed) or mean(list(base.values())))).p_value
            theirs = published.score(table.name, run.system, column, metric) if full_scale else None
            cell = table.name, run.system, column.test_set, column.direction, run.seed, metric
            scores.append(Score(*cell, own.value, *own.interval, p_value, theirs, signature))
    return Results(scores, list(_findings(table, found, published)))
