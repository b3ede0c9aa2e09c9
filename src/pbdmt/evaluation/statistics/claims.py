"""Gains and their verdicts: those of the claims, and each row's over the first."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from pbdmt.evaluation.metrics import CLAIM_METRIC
from pbdmt.evaluation.published import Published
from pbdmt.evaluation.statistics.estimates import BySeed, Estimates
from pbdmt.evaluation.statistics.intervals import Uncertain
from pbdmt.evaluation.statistics.significance import Estimate, mean
from pbdmt.evaluation.statistics.verdicts import stopped_early, verdict
from pbdmt.study.tables import Claim, Column, Table


class Finding(NamedTuple):
    """A line of claims.csv."""

    table: str
    claim: str
    published_delta: float | None
    measured_delta: float
    ci_low: float
    ci_high: float
    seeds: int
    """Of the row that has fewer."""
    verdict: str
    source: str


def claimed_columns(table: Table, claim: Claim) -> list[Column]:
    """The columns whose scores a claim rests on."""
    if claim.into:
        return [*table.columns_into(claim.into), *table.columns_out_of(claim.into)]
    return list(claim.columns or table.columns)


def _compared_figure(estimates: Estimates, claim: Claim, system: str) -> BySeed:
    """The figure of one row that a claim compares with another row's."""
    table = estimates.table
    columns = claimed_columns(table, claim)
    cells = {column: estimates.of(system, column, claim.metric) for column in columns}
    seeds = [seed for seed in cells[columns[0]] if all(seed in cell for cell in cells.values())]

    def mean_over(columns: Sequence[Column], seed: int) -> Estimate:
        return mean([cells[column][seed] for column in columns])

    if claim.into:
        into = table.columns_into(claim.into)
        out_of = table.columns_out_of(claim.into)
        return {seed: mean_over(into, seed) - mean_over(out_of, seed) for seed in seeds}
    return {seed: mean_over(columns, seed) for seed in seeds}


def _published_gain(published: Published, table: Table, claim: Claim) -> float | None:
    """The papers say nothing of other metrics, or of a user's own claim."""
    is_the_users_alone = claim.stated_by_user and claim.source == "ours"
    if claim.metric != CLAIM_METRIC or is_the_users_alone:
        return None
    return published.gain(table.name, claim.better, claim.worse, claim.into, claim.columns)


def judge_claims(estimates: Estimates, published: Published, *, trial: bool) -> Iterator[Finding]:
    """Judge each claim whose two rows have results. A `trial` decides none of them."""
    table = estimates.table
    unconverged = stopped_early(table, estimates.runs)
    for claim in table.claims:
        rows = estimates.seeds_by_system(partial(_compared_figure, estimates, claim))
        if claim.better not in rows or claim.worse not in rows:
            continue
        better = rows[claim.better]
        worse = rows[claim.worse]

        # With `into`, its figure is a difference, which has the luck of two scores.
        usual = estimates.usual_variance(claim.metric, rows, math.sqrt(2) if claim.into else 1)
        if not estimates.scorers[claim.metric].higher_is_better:
            better, worse = worse, better  # so that a gain is still above zero
        gain = Uncertain.over(better, usual) - Uncertain.over(worse, usual)
        low, high = gain.interval

        both_converged = claim.better not in unconverged and claim.worse not in unconverged
        yield Finding(
            table=table.name,
            claim=claim.text,
            published_delta=_published_gain(published, table, claim),
            measured_delta=gain.value,
            ci_low=low,
            ci_high=high,
            seeds=min(len(better.estimates), len(worse.estimates)),
            verdict=verdict(claim.source, (low, high), decidable=both_converged and not trial),
            source=claim.source,
        )


class Lead(NamedTuple):
    """The test of one cell of a table. It is the test by which claims are judged."""

    metric: str
    system: str
    test_set: str
    direction: str
    p_value: float


def leads_over_first_row(estimates: Estimates) -> Iterator[Lead]:
    """A row that decides no claim is not tested either."""
    baseline = estimates.table.rows[0].system
    unconverged = stopped_early(estimates.table, estimates.runs)
    for column, metric in estimates.signatures:
        rows = estimates.rows(column, metric)
        if baseline not in rows or baseline in unconverged:
            continue
        usual = estimates.usual_variance(metric, rows)
        first = Uncertain.over(rows[baseline], usual)
        for system, seeds in rows.items():
            if system != baseline and system not in unconverged:
                lead = Uncertain.over(seeds, usual) - first
                yield Lead(metric, system, *column, lead.p_value)
