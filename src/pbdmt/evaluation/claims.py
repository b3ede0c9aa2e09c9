"""The lines of claims.csv: each claim's measured gain, and the verdict on it."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from pbdmt.evaluation.estimates import BySeed, Estimates
from pbdmt.evaluation.intervals import Uncertain, usual_variance
from pbdmt.evaluation.metrics import CLAIM_METRIC
from pbdmt.evaluation.published import Published
from pbdmt.evaluation.significance import Estimate, mean
from pbdmt.evaluation.verdicts import stopped_early, verdict
from pbdmt.study.tables import Claim, Column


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


def _compared_figure(estimates: Estimates, claim: Claim, system: str) -> BySeed:
    """The figure of one row that a claim compares with another row's."""
    table = estimates.table
    overall = estimates.of(system, table.summary, CLAIM_METRIC)

    def mean_over(columns: Sequence[Column], seed: int) -> Estimate:
        return mean([estimates.of(system, column, CLAIM_METRIC)[seed] for column in columns])

    if claim.into:
        into = table.columns_into(claim.into)
        out_of = table.columns_out_of(claim.into)
        return {seed: mean_over(into, seed) - mean_over(out_of, seed) for seed in overall}
    if claim.columns:
        return {seed: mean_over(claim.columns, seed) for seed in overall}
    return overall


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

        spread = table.seed_spread
        if claim.into:
            spread *= math.sqrt(2)  # its figure is a difference, which has the luck of two scores
        usual = usual_variance(spread, rows.values())
        gain = Uncertain.over(better, usual) - Uncertain.over(worse, usual)
        low, high = gain.interval

        both_converged = claim.better not in unconverged and claim.worse not in unconverged
        yield Finding(
            table=table.name,
            claim=claim.text,
            published_delta=published.gain(
                table.name, claim.better, claim.worse, claim.into, claim.columns
            ),
            measured_delta=gain.value,
            ci_low=low,
            ci_high=high,
            seeds=min(len(better.estimates), len(worse.estimates)),
            verdict=verdict(claim.source, (low, high), decidable=both_converged and not trial),
            source=claim.source,
        )
