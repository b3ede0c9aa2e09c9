"""What an interval says of a claim, and which rows are fit to say anything."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pbdmt.evaluation.runs import RowRun, unseeded
from pbdmt.study.tables import Table

FAST = 0.2
"""A model improves fast if its development loss and BLEU would both gain this share of their
values from twice the updates, at the pace of its last quarter."""


class Words(NamedTuple):
    above_zero: str
    below_zero: str
    neither: str


WORDS = {
    "published": Words("reproduced", "contradicted", "inconclusive"),
    "ours": Words("holds", "fails", "undecided"),
}
"""By a claim's source. Only what somebody published can be reproduced."""


def verdict(source: str, interval: tuple[float, float], *, decidable: bool) -> str:
    low, high = interval
    if decidable and low > 0:
        return WORDS[source].above_zero
    if decidable and high < 0:
        return WORDS[source].below_zero
    return WORDS[source].neither


def improves_fast(validations: Sequence[Mapping[str, float]]) -> bool:
    if len(validations) < 2 or "bleu" not in validations[-1]:
        return False
    *earlier, last = validations
    before = min(earlier, key=lambda found: abs(found["step"] - 0.75 * last["step"]))
    fast = FAST * math.log2(last["step"] / before["step"])
    loss_falls = before["loss"] - last["loss"] > fast * last["loss"]
    bleu_rises = last["bleu"] - before["bleu"] > fast * last["bleu"]
    return loss_falls and bleu_rises


def stopped_early(table: Table, runs: Sequence[RowRun]) -> list[str]:
    """The rows whose last model was still improving fast, at any seed."""
    last_models = {
        row.system: {chain[-1].model for chain in row.chains.values()} for row in table.rows
    }
    systems = [
        run.system
        for run in runs
        for name, facts in run.made_from.items()
        if unseeded(name) in last_models.get(run.system, ())
        and improves_fast(facts.get("metrics", {}).get("validations", ()))
    ]
    return list(dict.fromkeys(systems))
