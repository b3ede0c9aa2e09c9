"""From a table's runs to its scores and the verdicts on its claims."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import NamedTuple

from pbdmt.evaluation.metrics import (
    COMPOUND_SPLIT,
    LABELS,
    NO_DIACRITICS,
    VARIANTS,
    Metric,
    is_romanian,
)
from pbdmt.evaluation.off_target import OFF_TARGET, Identifier, OffTarget
from pbdmt.evaluation.published import Published
from pbdmt.evaluation.runs import RowRun
from pbdmt.evaluation.significance import Estimate, estimate, mean, over_seeds, resamples, verdict
from pbdmt.study.base import sides
from pbdmt.study.tables import Claim, Column, Table

CLAIM_METRIC = "bleu"
LATENCIES = {"latency_ms": "ms alone", "batched_latency_ms": "ms batched"}


def text_metrics(table: Table) -> dict[str, str]:
    """The labels of the metrics that compare this table's outputs with references."""
    romanian = any(is_romanian(sides(column.direction)[1]) for column in table.columns)
    wanted = {NO_DIACRITICS: romanian, COMPOUND_SPLIT: table.compound_split}
    return LABELS | {name: label for name, label in VARIANTS.items() if wanted[name]}


class Score(NamedTuple):
    """A row of scores.csv. `p_value` is of the difference from the table's first row."""

    table: str
    system: str
    test_set: str
    direction: str
    seed: int
    metric: str
    value: float
    ci_low: float | None
    ci_high: float | None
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
    table: Table,
    runs: Sequence[RowRun],
    references: Mapping[Column, Sequence[str]],
    identify: Identifier | None,
) -> tuple[_Estimates, dict[tuple[Column, str], str]]:
    found: _Estimates = {}
    signatures = {}
    for number, (column, lines) in enumerate(references.items()):
        draws, language = resamples(len(lines), seed=number), sides(column.direction)[1]
        metrics: dict[str, Metric | OffTarget] = {
            name: Metric(name, language, [lines]) for name in text_metrics(table)
        }
        if identify:
            metrics[OFF_TARGET] = OffTarget(identify, language)
        for name, metric in metrics.items():
            signatures[column, name] = metric.signature
            for run in runs:
                if column in run.translations:
                    scored = estimate(metric, run.translations[column], draws)
                    found.setdefault((run.system, column, name), {})[run.seed] = scored
    names = list(dict.fromkeys(name for _, name in signatures))
    for (summary, columns), run, name in product(table.means.items(), runs, names):
        if set(columns) <= set(run.translations):
            cells = [found[run.system, column, name][run.seed] for column in columns]
            found.setdefault((run.system, summary, name), {})[run.seed] = mean(cells)
            signatures[summary, name] = "mean of the columns"
    return found, signatures


def _claimed(table: Table, claim: Claim, system: str, found: _Estimates) -> dict[int, Estimate]:
    """By seed, the figure of one row that a claim compares."""
    overall = found.get((system, table.summary, CLAIM_METRIC), {})

    def over(columns: Sequence[Column], seed: int) -> Estimate:
        return mean([found[system, column, CLAIM_METRIC][seed] for column in columns])

    if claim.into:
        out_of, into = (table.with_language(claim.into, side) for side in (0, 1))
        return {seed: over(into, seed) - over(out_of, seed) for seed in overall}
    return {seed: over(claim.columns, seed) for seed in overall} if claim.columns else overall


def _findings(table: Table, found: _Estimates, published: Published) -> Iterator[Finding]:
    for claim in table.claims:
        better, worse = (_claimed(table, claim, s, found) for s in (claim.better, claim.worse))
        if better and worse:
            gain, seeds = over_seeds(better) - over_seeds(worse), min(len(better), len(worse))
            theirs = published.gain(
                table.name, claim.better, claim.worse, claim.into, claim.columns
            )
            yield Finding(
                table.name, claim.text, theirs, gain.value, *gain.interval, seeds, verdict(gain)
            )


def _latencies(table: Table, run: RowRun) -> Iterator[Score]:
    """One measurement each, so with no interval."""
    timings = [facts["latency"] for facts in run.made_from.values() if "latency" in facts]
    machines = dict.fromkeys(
        f"{t['hardware']}|{t['device']}|threads:{t['threads']}" for t in timings
    )
    for metric in LATENCIES:
        cells = {
            Column(name, timing["direction"]): figures[metric]
            for timing in timings
            for name, figures in timing["test_sets"].items()
        }
        for summary, columns in table.means.items():
            if set(columns) <= set(cells):
                cells[summary] = fmean(cells[column] for column in columns)
        for column, value in cells.items():
            cell = table.name, run.system, column.test_set, column.direction, run.seed, metric
            yield Score(*cell, value, None, None, None, None, " ".join(machines))


def evaluate(
    table: Table,
    runs: Sequence[RowRun],
    references: Mapping[Column, Sequence[str]],
    published: Published,
    full_scale: bool,
    identify: Identifier | None = None,
) -> Results:
    """Published scores stand beside ours only at `full_scale`; otherwise only gains compare."""
    found, signatures = _estimate_all(table, runs, references, identify)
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
        scores += _latencies(table, run)
    return Results(scores, list(_findings(table, found, published)))
