"""The smallest gain in BLEU that a table's seeds and test sets would detect, before it runs."""

import math

from scipy.special import stdtrit

from pbdmt.evaluation.metrics import CLAIM_METRIC
from pbdmt.evaluation.statistics.claims import claimed_columns
from pbdmt.evaluation.statistics.intervals import STATED_DEGREES, Variance, total_variance
from pbdmt.evaluation.statistics.significance import LEVEL, RESAMPLES
from pbdmt.study.specs.text import CorpusSpec
from pbdmt.study.tables import Claim, Table

POWER = 0.8
ASSUMED_LINES = 1000
"""For a test set that does not state its `sentences`."""
SENTENCE_VARIANCE = 100
SYSTEM_VARIANCE = 35
"""Divided by a test set's lines, they are the variances that its choice of sentences gives one
seed's BLEU, and the gain between two systems at any seed. Both are from Multi30k's recorded seeds.
"""


def smallest_gain(
    seeds: tuple[int, int], spread: float, lines: float, level: float, usual_degrees: int
) -> float:
    """The true gain at which `intervals.py` gives p < `level` with the probability `POWER`."""
    per_seed = sum(1 / n for n in seeds)
    of_test_set = (SYSTEM_VARIANCE + SENTENCE_VARIANCE * per_seed) / lines
    true_variance = of_test_set + spread**2 * per_seed
    of_sentences = SENTENCE_VARIANCE / lines
    repeated = [n for n in seeds if n > 1]
    estimated = total_variance(
        Variance(of_test_set, RESAMPLES - 1),
        measured=[Variance((spread**2 + of_sentences) / n, n - 1) for n in repeated],
        borrowed=Variance(sum(spread**2 / n**2 for n in seeds), usual_degrees),
        overlap=sum(of_sentences / n for n in repeated),
    )
    margin = stdtrit(estimated.degrees, 1 - level / 2) * math.sqrt(estimated.value)
    return float(margin + stdtrit(estimated.degrees, POWER) * math.sqrt(true_variance))


def _test_lines(table: Table, claim: Claim) -> float:
    """The size of one test set that is as exact as the mean of the claim's."""
    corpora = [table.columns[column] for column in claimed_columns(table, claim)]
    specs = [corpus.spec_as(CorpusSpec, "corpus") for corpus in corpora]
    # The directions of one corpus may have the same sentences, and so count once.
    lines = {spec.corpus: spec.sentences or ASSUMED_LINES for spec in specs}
    return len(lines) ** 2 / sum(1 / count for count in lines.values())


def _detectable(table: Table, claim: Claim, level: float) -> float:
    seeds = {row.system: len(row.seeds) for row in table.rows}
    usual_degrees = STATED_DEGREES + sum(n - 1 for n in seeds.values())
    compared = seeds[claim.better], seeds[claim.worse]
    lines = _test_lines(table, claim)
    return smallest_gain(compared, table.seed_spread, lines, level, usual_degrees)


def detectable_gain(table: Table) -> float | None:
    """That of the central claim, or else of the hardest one. A table of one row has none."""
    claims = [claim for claim in table.claims if claim.metric == CLAIM_METRIC]
    for claim in claims:
        if claim.central:
            return _detectable(table, claim, LEVEL)
    gains = [claim for claim in claims if not claim.into]
    if not gains:  # each row is still tested against the first
        first = table.rows[0].system
        gains = [Claim(text="", better=row.system, worse=first) for row in table.rows[1:]]
    comparisons = max(len(claims), len(gains))
    # Holm's correction asks the most of the first claim that it decides.
    return max((_detectable(table, claim, LEVEL / comparisons) for claim in gains), default=None)
