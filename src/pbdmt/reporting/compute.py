"""What a table says of its rows' compute, and when those times do not compare."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean

from pbdmt.evaluation.runs import RowRun

UNITS = {"cpu": "core-min", "gpu": "GPU-min"}


def mean_minutes(runs: Sequence[RowRun]) -> dict[str, float]:
    """The mean compute of one run, by kind of device, over the runs that used that kind."""
    costs = [run.minutes() for run in runs]
    means = {}
    for device in UNITS:
        minutes = [cost[device] for cost in costs if device in cost]
        if minutes:
            means[device] = fmean(minutes)
    return means


def describe_compute(runs: Sequence[RowRun]) -> str:
    """The compute of one seed. Seeds that ran on other kinds of device get their own figure."""
    runs_by_devices: dict[frozenset[str], list[RowRun]] = {}
    for run in runs:
        runs_by_devices.setdefault(frozenset(run.minutes()), []).append(run)
    figures = []
    for alike in runs_by_devices.values():
        terms = [f"{mean:.1f} {UNITS[device]}" for device, mean in mean_minutes(alike).items()]
        if terms:
            figures.append(" + ".join(terms))
    return " or ".join(figures)


def _who_ran_what(runs: Sequence[RowRun], used: Callable[[RowRun], set[tuple[str, str]]]) -> str:
    """Say which rows ran on which variant, wherever the table has several variants of one thing.

    `used` gives a run's pairs of thing and variant, such as a kind of device and its make.
    """
    pairs = sorted(set[tuple[str, str]]().union(*map(used, runs)))
    variants = Counter(thing for thing, _ in pairs)
    phrases = []
    for thing, variant in pairs:
        if variants[thing] > 1:
            systems = dict.fromkeys(run.system for run in runs if (thing, variant) in used(run))
            phrases.append(f"{variant} ran {', '.join(systems)}")
    return "; ".join(phrases)


def _precisions_by_make(run: RowRun) -> set[tuple[str, str]]:
    return {(make, f"{make} in {precision}") for make, precision in run.precisions}


def hardware_warnings(runs: Sequence[RowRun]) -> list[str]:
    """Warn if minutes of one unit were measured on several makes of device.

    Virtual machines give CPUs of many ages one name, and there only the precision tells.
    """
    warnings = []
    by_make = _who_ran_what(runs, lambda run: run.hardware)
    if by_make:
        warnings.append(f"Times from unlike hardware do not compare: {by_make}.")
    by_precision = _who_ran_what(runs, _precisions_by_make)
    if by_precision:
        warnings.append(f"Precision differs, and speed with it: {by_precision}.")
    return warnings
