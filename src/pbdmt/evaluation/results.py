"""From a table's runs to its scores and the verdicts on its claims."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import NamedTuple

from pbdmt.evaluation.intervals import Seeds, Uncertain, usual_variance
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
from pbdmt.evaluation.significance import Estimate, estimate, mean, resamples
from pbdmt.evaluation.verdicts import stopped_early, verdict
from pbdmt.study.base import sides
from pbdmt.study.tables import Claim, Column, Table

CLAIM_METRIC = "bleu"
OFF_TARGET_PER_BLEU = 0.05
"""Where seeds differ by 1 BLEU, their shares of off-target lines are taken to differ by this."""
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
    source: str


@dataclass(frozen=True)
class Results:
    scores: list[Score]
    findings: list[Finding]


_Estimates = dict[tuple[str, Column, str], dict[int, Estimate]]
"""By system, column and metric, then by seed."""


def _without(lines: Sequence[str], numbers: Set[int]) -> list[str]:
    return [line for number, line in enumerate(lines, 1) if number not in numbers]


def _leak_mark(lines: int) -> str:
    return f"|leaked lines left out:{lines}" if lines else ""


def _estimate_all(
    table: Table,
    runs: Sequence[RowRun],
    references: Mapping[Column, Sequence[str]],
    identify: Identifier | None,
    leaked: Mapping[Column, Set[int]],
) -> tuple[_Estimates, dict[tuple[Column, str], str]]:
    found: _Estimates = {}
    signatures = {}
    for number, (column, all_lines) in enumerate(references.items()):
        left_out = leaked.get(column, set())
        if not (lines := _without(all_lines, left_out)):
            continue
        draws, language = resamples(len(lines), seed=number), sides(column.direction)[1]
        metrics: dict[str, Metric | OffTarget] = {
            name: Metric(name, language, [lines]) for name in text_metrics(table)
        }
        if identify:
            metrics[OFF_TARGET] = OffTarget(identify, language)
        for name, metric in metrics.items():
            for run in runs:
                if column in run.translations:
                    scored = estimate(metric, _without(run.translations[column], left_out), draws)
                    found.setdefault((run.system, column, name), {})[run.seed] = scored
            signatures[column, name] = metric.signature + _leak_mark(len(left_out))
    names = list(dict.fromkeys(name for _, name in signatures))
    for (summary, columns), run, name in product(table.means.items(), runs, names):
        if all(run.seed in found.get((run.system, column, name), {}) for column in columns):
            cells = [found[run.system, column, name][run.seed] for column in columns]
            found.setdefault((run.system, summary, name), {})[run.seed] = mean(cells)
            signatures[summary, name] = "mean of the columns" + _leak_mark(
                sum(len(leaked.get(column, ())) for column in columns)
            )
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


def _share_a_model(runs: Sequence[RowRun], system: str) -> bool:
    keys = [run.model_keys for run in runs if run.system == system]
    return len(keys) > 1 and bool(set.intersection(*keys))


def _seeds(runs: Sequence[RowRun], figures: Mapping[str, dict[int, Estimate]]) -> dict[str, Seeds]:
    """From each system's figure by seed, for the systems that have it."""
    return {
        system: Seeds(list(by_seed.values()), _share_a_model(runs, system))
        for system, by_seed in figures.items()
        if by_seed
    }


def _findings(
    table: Table, runs: Sequence[RowRun], found: _Estimates, published: Published, trial: bool
) -> Iterator[Finding]:
    unfit = stopped_early(table, runs)
    for claim in table.claims:
        rows = _seeds(runs, {r.system: _claimed(table, claim, r.system, found) for r in runs})
        if claim.better not in rows or claim.worse not in rows:
            continue
        # A lead into a language less that out of it has the luck of two scores.
        spread = table.seed_spread * math.sqrt(2) if claim.into else table.seed_spread
        usual = usual_variance(spread, rows.values())
        better, worse = rows[claim.better], rows[claim.worse]
        gain = Uncertain.over(better, usual) - Uncertain.over(worse, usual)
        decidable = not trial and claim.better not in unfit and claim.worse not in unfit
        yield Finding(
            table.name,
            claim.text,
            published.gain(table.name, claim.better, claim.worse, claim.into, claim.columns),
            gain.value,
            *gain.interval,
            min(len(better.estimates), len(worse.estimates)),
            verdict(claim.source, gain.interval, decidable=decidable),
            claim.source,
        )


def _cells(
    table: Table, runs: Sequence[RowRun], found: _Estimates, column: Column, metric: str
) -> Iterator[tuple[RowRun, Uncertain, float | None]]:
    """Each run's score in a column, and the p-value of its difference from the first row's."""
    figures = {run.system: found.get((run.system, column, metric), {}) for run in runs}
    rows = _seeds(runs, figures)
    spread = table.seed_spread * OFF_TARGET_PER_BLEU if metric == OFF_TARGET else table.seed_spread
    usual = usual_variance(spread, rows.values())
    first = table.rows[0].system
    for run in runs:
        if run.seed not in figures[run.system]:
            continue
        own = Uncertain.of_one(figures[run.system][run.seed], rows[run.system], usual)
        if run.system == first or first not in rows:
            yield run, own, None
        elif run.seed in figures[first]:
            base = Uncertain.of_one(figures[first][run.seed], rows[first], usual)
            yield run, own, (own - base).p_value
        else:
            yield run, own, (own - Uncertain.over(rows[first], usual)).p_value


def _within_range(interval: tuple[float, float], metric: str) -> tuple[float, float]:
    low, high = interval
    return max(low, 0.0), min(high, 1.0 if metric == OFF_TARGET else 100.0)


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
    trial: bool = False,
    leaked: Mapping[Column, Set[int]] | None = None,
) -> Results:
    """Published scores stand beside ours only at `full_scale`; otherwise only gains compare.

    A `trial` is a run on part of the schedules, and decides no claim. `leaked` has the numbers
    of the test lines that are in the training text, which no score counts.
    """
    found, signatures = _estimate_all(table, runs, references, identify, leaked or {})
    by_run: dict[tuple[str, int], list[Score]] = {(run.system, run.seed): [] for run in runs}
    for (column, metric), signature in signatures.items():
        for run, own, p_value in _cells(table, runs, found, column, metric):
            theirs = published.score(table.name, run.system, column, metric) if full_scale else None
            cell = table.name, run.system, column.test_set, column.direction, run.seed, metric
            interval = _within_range(own.interval, metric)
            score = Score(*cell, own.value, *interval, p_value, theirs, signature)
            by_run[run.system, run.seed].append(score)
    scores = [s for run in runs for s in (*by_run[run.system, run.seed], *_latencies(table, run))]
    return Results(scores, list(_findings(table, runs, found, published, trial)))
