"""Fitting a first study to the time. The Transformer comes first, and other rows get the rest."""

from dataclasses import replace
from typing import NamedTuple

from pbdmt.experiments.systems.base import R_DROP
from pbdmt.experiments.systems.methods import (
    BACK_TRANSLATION,
    BOTH_DIRECTIONS,
    COMBINED,
    DUAL_TRANSFER,
    MULTILINGUAL,
    PIVOTING,
)
from pbdmt.experiments.systems.multilingual import PBD_MT
from pbdmt.starter.draft import Draft
from pbdmt.starter.machine import Machine, transformer_of
from pbdmt.starter.sizing import SIZES, Size
from pbdmt.study.plan import Plan
from pbdmt.study.specs.costs import parameters

FEWEST_TOKENS_A_PARAMETER = 4
"""If the time allows a network fewer tokens than this, a smaller one learns more in that time."""
BY_PROMISE = (
    MULTILINGUAL,
    PIVOTING,
    BACK_TRANSLATION,
    PBD_MT,
    R_DROP,
    BOTH_DIRECTIONS,
    DUAL_TRANSFER,
    COMBINED,
)
"""The rows that may be dropped, in the order in which they get the time. The Transformer always
stays, and so does a model that the user named."""


class Fit(NamedTuple):
    size: Size
    dropped: list[str]
    seconds: float
    seconds_for_all: float
    """What the study would take with the whole schedule, and no row dropped."""


def _optional_rows(plan: Plan) -> list[str]:
    systems = [row.system for row in plan.tables["methods"].rows]
    return [system for system in BY_PROMISE if system in systems]


def _least_share(plan: Plan) -> float:
    """Return the least share of its schedule with which the plan's Transformer is worth having."""
    model = transformer_of(plan)
    tokens = model.training.steps * model.training.batch_tokens
    return min(1.0, FEWEST_TOKENS_A_PARAMETER * parameters(model) / tokens)


def _fit_transformer(draft: Draft, machine: Machine, seconds_allowed: float) -> Size:
    """Take the largest network that the text and the time suit, or else the smallest."""
    optional_rows = _optional_rows(draft.plan(SIZES[-1]))
    for size in SIZES:
        if draft.pairs.tokens < size.fewest_tokens or (size.needs_gpu and not machine.on_gpu):
            continue
        alone = draft.plan(size, optional_rows)
        share = min(1.0, seconds_allowed / machine.seconds(alone))
        least_share = _least_share(alone)
        if share >= least_share:
            break
    return replace(size, share=max(share, least_share))


def fit_to_time(draft: Draft, machine: Machine, seconds_allowed: float) -> Fit:
    size = _fit_transformer(draft, machine, seconds_allowed)
    whole = draft.plan(replace(size, share=1.0))
    dropped = _optional_rows(whole)
    seconds = machine.seconds(draft.plan(size, dropped))
    for system in dropped.copy():
        without_it = [other for other in dropped if other != system]
        plan = draft.plan(size, without_it)
        seconds_with_it = machine.seconds(plan)
        # Combined is no row if too few others are left to combine.
        if system in _optional_rows(plan) and seconds_with_it <= seconds_allowed:
            dropped = without_it
            seconds = seconds_with_it
    return Fit(size, dropped, seconds, machine.seconds(whole))
