"""Gains and their verdicts: those of the claims, and each row's over the first."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from pbdmt.evaluation.metrics import CLAIM_METRIC
from pbdmt.evaluation.published import Published
from pbdmt.evaluation.statistics.estimates import BySeed, Estimates
from pbdmt.evaluation.statistics.intervals import Uncertain
from pbdmt.evaluation.statistics.scale import scale_of, shares_a_model
from pbdmt.evaluation.statistics.significance import Estimate, holm, mean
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
    p_adjusted: float | None
    """Two-sided, and corrected for the table's other claims. The verdict follows from it."""
    published_inside: str
    """Whether the interval includes the published gain: yes, no, or nothing if there is none."""
    pairs: float | None
    parameters: float | None
    """With `pairs`, the scale of the row that is claimed to be better."""
    teachers: str
    """It is `shared` if a row's seeds have one teacher or parent, to which the verdict is tied."""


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


def _gain(estimates: Estimates, claim: Claim) -> tuple[Uncertain, int] | None:
    """Return a claim's gain and the seeds of the row that has fewer, if both rows have results."""
    rows = estimates.seeds_by_system(partial(_compared_figure, estimates, claim))
    if claim.better not in rows or claim.worse not in rows:
        return None
    better = rows[claim.better]
    worse = rows[claim.worse]
    # With `into`, its figure is a difference, which has the variance of two scores.
    usual = estimates.usual_variance(claim.metric, rows, math.sqrt(2) if claim.into else 1)
    if not estimates.scorers[claim.metric].higher_is_better:
        better, worse = worse, better  # so that a gain is still above zero
    gain = Uncertain.over(better, usual) - Uncertain.over(worse, usual)
    return gain, min(len(better.estimates), len(worse.estimates))


def _adjusted(p_values: Mapping[Claim, float]) -> dict[Claim, float]:
    """Correct each metric's claims for their number, as `pbdmt compare` does its systems.

    A central claim was singled out before any result, so it is not corrected and not counted.
    """
    adjusted = dict(p_values)
    families = defaultdict(list)
    for claim in p_values:
        if not claim.central:
            families[claim.metric].append(claim)
    for family in families.values():
        adjusted |= zip(family, holm([p_values[claim] for claim in family]), strict=True)
    return adjusted


def _includes(interval: tuple[float, float], value: float | None) -> str:
    if value is None:
        return ""
    low, high = interval
    return "yes" if low <= value <= high else "no"


def judge_claims(estimates: Estimates, published: Published, *, trial: bool) -> Iterator[Finding]:
    """Judge each claim whose two rows have results. A `trial` decides none of them."""
    table = estimates.table
    runs = estimates.runs
    gains = {claim: found for claim in table.claims if (found := _gain(estimates, claim))}
    unconverged = set(stopped_early(table, runs))
    p_values = {
        claim: gain.p_value
        for claim, (gain, _) in gains.items()
        if not trial and unconverged.isdisjoint([claim.better, claim.worse])
    }
    p_adjusted = _adjusted(p_values)
    for claim, (gain, seeds) in gains.items():
        low, high = gain.interval
        published_gain = _published_gain(published, table, claim)
        pairs, parameters = scale_of(table, runs, claim.better, claim.columns)
        is_shared = shares_a_model(runs, claim.better) or shares_a_model(runs, claim.worse)
        yield Finding(
            table=table.name,
            claim=claim.text,
            published_delta=published_gain,
            measured_delta=gain.value,
            ci_low=low,
            ci_high=high,
            seeds=seeds,
            verdict=verdict(claim.source, gain.value, p_adjusted.get(claim)),
            source=claim.source,
            p_adjusted=p_adjusted.get(claim),
            published_inside=_includes(gain.interval, published_gain),
            pairs=pairs,
            parameters=parameters,
            teachers="shared" if is_shared else "",
        )


class Lead(NamedTuple):
    """The test of one cell of a table. It is the test by which claims are judged."""

    metric: str
    system: str
    test_set: str
    direction: str
    p_value: float
    """Corrected for the column's other rows."""


def leads_over_first_row(estimates: Estimates) -> Iterator[Lead]:
    """A row that decides no claim is not tested either."""
    table = estimates.table
    baseline = table.rows[0].system
    unconverged = stopped_early(table, estimates.runs)
    central_pairs = [{claim.better, claim.worse} for claim in table.claims if claim.central]
    for column, metric in estimates.signatures:
        rows = estimates.rows(column, metric)
        if baseline not in rows or baseline in unconverged:
            continue
        usual = estimates.usual_variance(metric, rows)
        first = Uncertain.over(rows[baseline], usual)
        p_values = {}
        for system, seeds in rows.items():
            if system != baseline and system not in unconverged:
                is_central = {system, baseline} in central_pairs
                claim = Claim(text="", better=system, worse=baseline, central=is_central)
                p_values[claim] = (Uncertain.over(seeds, usual) - first).p_value
        for claim, p_value in _adjusted(p_values).items():
            yield Lead(metric, claim.better, *column, p_value)
