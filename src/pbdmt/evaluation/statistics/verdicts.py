"""What a test says of a claim, and which rows are fit to say anything."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pbdmt.evaluation.facts import validations_of
from pbdmt.evaluation.runs import RowRun
from pbdmt.evaluation.statistics.significance import LEVEL
from pbdmt.study.choosing import deciding_metric
from pbdmt.study.tables import Table

FAST = 0.2
"""A model improves fast if its development loss and score would both gain this share of their
values from twice the updates, at the pace of its last quarter."""
FORGOTTEN = 0.1
"""A model has outlasted its memory if weight decay leaves less than this share of its start."""


class Words(NamedTuple):
    above_zero: str
    below_zero: str
    neither: str


WORDS = {
    "published": Words("reproduced", "contradicted", "inconclusive"),
    "ours": Words("holds", "fails", "undecided"),
}
"""By a claim's source. Only what somebody published can be reproduced."""


def verdict(source: str, gain: float, p_adjusted: float | None) -> str:
    """A claim that is not fit to be tested has no p-value."""
    if p_adjusted is None or p_adjusted >= LEVEL:
        return WORDS[source].neither
    return WORDS[source].above_zero if gain > 0 else WORDS[source].below_zero


def improves_fast(validations: Sequence[Mapping[str, float]]) -> bool:
    if len(validations) < 2 or "bleu" not in validations[-1]:
        return False
    *earlier, last = validations
    three_quarters = 0.75 * last["step"]
    before = min(earlier, key=lambda validation: abs(validation["step"] - three_quarters))
    doublings = math.log2(last["step"] / before["step"])
    fast_share = FAST * doublings
    loss_falls = before["loss"] - last["loss"] > fast_share * last["loss"]
    metric = deciding_metric([before, last])
    score_rises = last[metric] - before[metric] > fast_share * last[metric]
    return loss_falls and score_rises


def outlasts_memory(training: Mapping[str, Any]) -> bool:
    """Whether a linear schedule is so long that its first updates leave almost no trace.

    Such a model's late gains come from the falling rate, and not from the count of updates. Twice
    the updates end with the same rush, at about the same score.
    """
    if training["decay"] != "linear":
        return False
    summed_rate = training["learning_rate"] * training["steps"] / 2
    return math.exp(-training["weight_decay"] * summed_rate) < FORGOTTEN


def _stopped_early(job: dict[str, Any]) -> bool:
    if not improves_fast(validations_of(job)):
        return False
    return not outlasts_memory(job["provenance"]["settings"]["training"])


def stopped_early(table: Table, runs: Sequence[RowRun]) -> list[str]:
    """The rows whose last model was still improving fast, at any seed."""
    systems = [run.system for run in runs if any(map(_stopped_early, run.last_models(table)))]
    return list(dict.fromkeys(systems))
