"""The lines of scores.csv: each run's scores, with their intervals and p-values."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean
from typing import NamedTuple

from pbdmt.evaluation.published import Published
from pbdmt.evaluation.runs import RowRun
from pbdmt.evaluation.statistics.estimates import Estimates
from pbdmt.evaluation.statistics.intervals import Uncertain
from pbdmt.study.tables import Column, Table

LATENCIES = {"latency_ms": "ms alone", "batched_latency_ms": "ms batched"}
"""The figures that a timed translation notes, and their labels."""


class Score(NamedTuple):
    """A line of scores.csv."""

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
    """Of the difference from the table's first row."""
    published: float | None
    signature: str


def _bare_score(
    table: Table, run: RowRun, column: Column, metric: str, value: float, signature: str
) -> Score:
    """A score without an interval, and with nothing to compare it to."""
    return Score(
        table=table.name,
        system=run.system,
        test_set=column.test_set,
        direction=column.direction,
        seed=run.seed,
        metric=metric,
        value=value,
        ci_low=None,
        ci_high=None,
        p_value=None,
        published=None,
        signature=signature,
    )


def _column_scores(
    estimates: Estimates, column: Column, metric: str, published: Published | None
) -> Iterator[Score]:
    """The score of each run that has this column."""
    table = estimates.table
    scorer = estimates.scorers[metric]
    by_seed_of = partial(estimates.of, column=column, metric=metric)
    rows = estimates.rows(column, metric)
    usual = estimates.usual_variance(metric, rows)
    baseline = table.rows[0].system

    def at_seed(system: str, seed: int) -> Uncertain:
        return Uncertain.of_one(by_seed_of(system)[seed], rows[system], usual)

    def p_value(run: RowRun, score: Uncertain) -> float | None:
        if run.system == baseline or baseline not in rows:
            return None
        if run.seed in by_seed_of(baseline):
            return (score - at_seed(baseline, run.seed)).p_value
        return (score - Uncertain.over(rows[baseline], usual)).p_value

    for run in estimates.runs:
        if run.seed not in by_seed_of(run.system):
            continue
        score = at_seed(run.system, run.seed)
        low, high = score.interval
        published_score = None
        if published:
            published_score = published.score_in(table, run.system, column, metric)
        signature = estimates.signatures[column, metric]
        yield _bare_score(table, run, column, metric, score.value, signature)._replace(
            ci_low=max(low, scorer.lowest),
            ci_high=min(high, scorer.highest),
            p_value=p_value(run, score),
            published=published_score,
        )


def _latencies(table: Table, run: RowRun) -> Iterator[Score]:
    """Each latency is one measurement, and so has no interval."""
    timings = [job["latency"] for job in run.made_from.values() if "latency" in job]
    machines = dict.fromkeys(
        f"{timing['hardware']}|{timing['device']}|threads:{timing['threads']}" for timing in timings
    )
    for metric in LATENCIES:
        milliseconds = {}
        for timing in timings:
            for test_set, figures in timing["test_sets"].items():
                milliseconds[Column(test_set, timing["direction"])] = figures[metric]
        for mean_column, columns in table.means.items():
            if all(column in milliseconds for column in columns):
                milliseconds[mean_column] = fmean(milliseconds[column] for column in columns)
        for column, value in milliseconds.items():
            yield _bare_score(table, run, column, metric, value, signature=" ".join(machines))


def all_scores(estimates: Estimates, published: Published | None) -> list[Score]:
    """A table's scores, run by run. With `published`, the papers' scores stand beside ours."""
    scores: list[Score] = []
    for column, metric in estimates.signatures:
        scores += _column_scores(estimates, column, metric, published)
    for run in estimates.runs:
        scores += _latencies(estimates.table, run)
    position = {(run.system, run.seed): number for number, run in enumerate(estimates.runs)}
    return sorted(scores, key=lambda score: position[score.system, score.seed])
