"""Fitting a first study to the time: rows are dropped, and no schedule is shortened."""

from typing import NamedTuple

from pbdmt.experiments.systems.losses import R_DROP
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
from pbdmt.starter.machine import Machine
from pbdmt.starter.sizing import SIZES, Size
from pbdmt.study.plan import Plan

BY_PROMISE = (
    MULTILINGUAL,
    PIVOTING,
    PBD_MT,
    BACK_TRANSLATION,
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
    """What the study would take with no row dropped."""


def _systems(plan: Plan) -> list[str]:
    return [row.system for row in plan.tables["methods"].rows]


def _fit_rows(draft: Draft, size: Size, machine: Machine, seconds_allowed: float) -> Fit:
    whole = draft.plan(size)
    speed = machine.flops_per_second(whole)
    dropped = [system for system in BY_PROMISE if system in _systems(whole)]
    seconds = machine.seconds(draft.plan(size, dropped), speed)
    for system in dropped.copy():
        without_it = [other for other in dropped if other != system]
        plan = draft.plan(size, without_it)
        seconds_with_it = machine.seconds(plan, speed)
        # Combined is no row if too few others are left to combine.
        if system in _systems(plan) and seconds_with_it <= seconds_allowed:
            dropped = without_it
            seconds = seconds_with_it
    return Fit(size, dropped, seconds, machine.seconds(whole, speed))


def fit_to_time(draft: Draft, machine: Machine, seconds_allowed: float) -> Fit:
    """Take the largest network whose Transformer converges in the time, or else the smallest."""
    for size in SIZES:
        suits_machine = machine.on_gpu or not size.needs_gpu
        if suits_machine and draft.usable_pairs("train") >= size.fewest_pairs:
            fit = _fit_rows(draft, size, machine, seconds_allowed)
            if fit.seconds <= seconds_allowed:
                break
    return fit
