"""What an interval says of a claim, and which rows are fit to say anything."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pbdmt.evaluation.facts import unseeded, validations_of
from pbdmt.evaluation.runs import RowRun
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
    three_quarters = 0.75 * last["step"]
    before = min(earlier, key=lambda validation: abs(validation["step"] - three_quarters))
    doublings = math.log2(last["step"] / before["step"])
    fast_share = FAST * doublings
    loss_falls = before["loss"] - last["loss"] > fast_share * last["loss"]
    bleu_rises = last["bleu"] - before["bleu"] > fast_share * last["bleu"]
    return loss_falls and bleu_rises


def stopped_early(table: Table, runs: Sequence[RowRun]) -> list[str]:
    """The rows whose last model was still improving fast, at any seed."""
    last_models = {}
    for row in table.rows:
        last_models[row.system] = {chain[-1].model for chain in row.chains.values() if chain}
    systems = []
    for run in runs:
        for name, job in run.made_from.items():
            is_last_model = unseeded(name) in last_models.get(run.system, ())
            if is_last_model and improves_fast(validations_of(job)):
                systems.append(run.system)
    return list(dict.fromkeys(systems))
