"""What the report says first: each claim with its evidence, and the one that leads."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pbdmt.evaluation.facts import Facts
from pbdmt.evaluation.metrics import CLAIM_METRIC
from pbdmt.evaluation.metrics.base import Scorer
from pbdmt.evaluation.statistics.claims import claimed_columns
from pbdmt.evaluation.statistics.verdicts import WORDS
from pbdmt.reporting.asides import UNITS
from pbdmt.reporting.pages import Axis
from pbdmt.reporting.scored_table import MISSING, ScoredTable
from pbdmt.reporting.tables import in_millions, signed
from pbdmt.study.tables import Claim, Column

_HOURS_FROM_MINUTES = 120


@dataclass(frozen=True)
class JudgedClaim:
    scored: ScoredTable
    claim: Claim

    @cached_property
    def finding(self) -> Any:
        """Its line of claims.csv, or None while one of its rows is not finished."""
        findings = self.scored.results.findings
        return next(findings[findings["claim"] == self.claim.text].itertuples(), None)

    @property
    def scorer(self) -> type[Scorer]:
        return self.scored.scorers[self.claim.metric]

    @property
    def verdict(self) -> str:
        return str(self.finding.verdict) if self.finding else MISSING

    @property
    def published_gain(self) -> float | None:
        if self.finding is None or pd.isna(self.finding.published_delta):
            return None
        return float(self.finding.published_delta)

    def shown(self, difference: float) -> str:
        return signed(self.scorer.shown_times * difference, self.scorer.decimals)

    @property
    def interval(self) -> str:
        return f"{self.shown(self.finding.ci_low)} to {self.shown(self.finding.ci_high)}"

    @property
    def is_decided(self) -> bool:
        return self.verdict != WORDS[self.claim.source].neither

    @property
    def is_lost_to_correction(self) -> bool:
        """Whether it would be decided if it were the table's only claim."""
        return self.was_tested and not self.is_decided and not self.includes_zero

    @property
    def includes_zero(self) -> bool:
        return bool(self.finding.ci_low <= 0 <= self.finding.ci_high)

    @property
    def was_tested(self) -> bool:
        return not pd.isna(self.finding.p_adjusted)

    @property
    def scale(self) -> str:
        """What the verdict is for, as in `29,000 pairs, 1.7M parameters, 3 seeds`."""
        finding = self.finding
        terms = []
        if not pd.isna(finding.pairs):
            terms.append(f"{finding.pairs:,.0f} pairs")
        if not pd.isna(finding.parameters):
            terms.append(f"{in_millions(finding.parameters)} parameters")
        seeds = "1 seed" if finding.seeds == 1 else f"{finding.seeds} seeds"
        terms.append(f"{seeds}, one teacher or parent" if finding.teachers else seeds)
        return ", ".join(terms)

    @property
    def test_sets(self) -> list[str]:
        return [column.label for column in claimed_columns(self.scored.table, self.claim)]

    def score(self, system: str) -> str:
        """One of the two rows' scores, over the claim's columns."""
        cells = self.scored.cells(
            [self.claim.metric], claimed_columns(self.scored.table, self.claim)
        )
        mean = cells.loc[cells["system"] == system, "mean"].mean()
        return f"{self.scorer.shown_times * mean:.{self.scorer.decimals}f}"

    @property
    def drawn_values(self) -> list[float]:
        if self.finding is None:
            return []
        return [self.finding.ci_low, self.finding.ci_high, self.published_gain or 0.0]

    @property
    def anchor(self) -> str:
        return f"{self.scored.table.name}-claim-{self.scored.table.claims.index(self.claim) + 1}"

    def by_seed(self, system: str) -> dict[int, str]:
        """One of the two rows' scores at each of its seeds, over the claim's columns."""
        scores = self.scored.results.scores
        columns = pd.MultiIndex.from_frame(scores[list(Column._fields)])
        is_claimed = columns.isin(claimed_columns(self.scored.table, self.claim))
        lines = scores[
            is_claimed & (scores["system"] == system) & (scores["metric"] == self.claim.metric)
        ]
        means = self.scorer.shown_times * lines.groupby("seed")["value"].mean()
        return {seed: f"{mean:.{self.scorer.decimals}f}" for seed, mean in means.items()}


def axis_of(claims: Iterable[JudgedClaim], metric: str) -> Axis:
    """The claims that are in one metric are drawn to one scale."""
    in_metric = [judged for judged in claims if judged.claim.metric == metric]
    return Axis.around(value for judged in in_metric for value in judged.drawn_values)


def judged_claims(scored: ScoredTable) -> list[JudgedClaim]:
    """A table's claims. The central one comes first, and then the user's."""
    ordered = sorted(
        scored.table.claims, key=lambda claim: (not claim.central, not claim.stated_by_user)
    )
    return [JudgedClaim(scored, claim) for claim in ordered]


def leading_claim(claims: Sequence[JudgedClaim]) -> JudgedClaim | None:
    """A central claim; without one the user's first, or else the first with a verdict."""

    def rank(judged: JudgedClaim) -> tuple[bool, bool, bool]:
        return judged.claim.central, judged.claim.stated_by_user, judged.finding is not None

    return max(claims, key=rank, default=None)


def tally(claims: Iterable[JudgedClaim]) -> dict[str, int]:
    """How many claims have each verdict, in a fixed order."""
    counts = Counter(judged.verdict for judged in claims)
    order = [word for words in WORDS.values() for word in words]
    return {word: counts[word] for word in (*order, MISSING) if counts[word]}


def best_score(tables: Sequence[ScoredTable]) -> tuple[ScoredTable, Any] | None:
    """For a study without claims: the first table that has a score, and its best row's cell."""
    for scored in tables:
        cells = scored.cells([CLAIM_METRIC], [scored.table.summary]).dropna(subset="mean")
        if not cells.empty:
            return scored, next(cells.nlargest(1, "mean").itertuples())
    return None


def total_compute(facts: Facts) -> str:
    """All finished jobs' time, with trials and every seed. A job under two names counts once."""
    timings = {job["key"]: job["provenance"] for job in facts.values() if "provenance" in job}
    terms = []
    for device, unit in UNITS.items():
        seconds = sum(each["seconds"] for each in timings.values() if each["device"] == device)
        minutes = seconds / 60
        if minutes >= _HOURS_FROM_MINUTES:
            terms.append(f"{minutes / 60:,.1f} {unit.replace('min', 'hours')}")
        elif minutes:
            terms.append(f"{minutes:.1f} {unit}")
    return " + ".join(terms)
