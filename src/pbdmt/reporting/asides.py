"""What stands beside a table's scores: each row's compute, data and trials."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from pbdmt.evaluation.facts import unseeded
from pbdmt.evaluation.runs import RowRun
from pbdmt.reporting.tables import Grid, signed
from pbdmt.study.choosing import deciding_metric
from pbdmt.study.tables import Table


def _yes_or_blank(condition: bool) -> str:
    return "yes" if condition else ""


def data_use_grid(table: Table) -> Grid | None:
    if not table.kinds_of_data:
        return None
    rows = []
    for row in table.rows:
        marks = [_yes_or_blank(kind in row.uses) for kind in table.kinds_of_data]
        if row.files:
            marks = ["?"] * len(marks)
        rows.append([row.system, *marks])
    return Grid(["data used", *table.kinds_of_data], rows)


def _owner(table: Table, system: str, model: str) -> str:
    """A row's name, with the model's direction or column if the row has a model for each."""
    chains = next((row.chains for row in table.rows if row.system == system), {})
    served = [key for key, chain in chains.items() if chain[-1].model == unseeded(model)]
    if len(chains) > 1 and len(served) == 1:
        return f"{system}, {served[0]}"
    return system


def trials_by_model(table: Table, runs: Sequence[RowRun]) -> dict[str, list[dict[str, Any]]]:
    """The trials of each tuned model, under the name of its row."""
    tuned: dict[str, list[dict[str, Any]]] = {}
    for system, trials in {run.system: run.trials for run in runs}.items():
        for trial in trials:
            tuned.setdefault(_owner(table, system, trial["of"]), []).append(trial)
    return tuned


def trials_grid(table: Table, runs: Sequence[RowRun]) -> Grid | None:
    """If any row was tuned, every row is listed, so that one sees which were not."""
    trials_by_system = {run.system: run.trials for run in runs}
    winners = [each for trials in trials_by_system.values() for each in trials if each["chosen"]]
    if not winners:
        return None
    metrics = {"bleu": "development BLEU"}
    if any(deciding_metric([winner]) == "chrf" for winner in winners):
        metrics["chrf"] = "chrF"  # it may have decided
    rows = []
    for system, trials in trials_by_system.items():
        if not trials:
            rows.append([system, "not tuned", *[""] * len(metrics), "", ""])
        for trial in trials:
            owner = _owner(table, system, trial["of"])
            scores = [f"{trial[name]:.1f}" if name in trial else "" for name in metrics]
            loss = f"{trial['loss']:.3f}"
            rows.append([owner, trial["label"], *scores, loss, _yes_or_blank(trial["chosen"])])
    return Grid(["trials", "settings", *metrics.values(), "log-loss", "chosen"], rows)


def searches_grid(runs: Sequence[RowRun]) -> Grid | None:
    """Each model's chosen search at its first seed, and in brackets its gain over the usual one."""
    first_runs = {run.system: run for run in reversed(runs)}
    rows = []
    for run in (run for run in runs if run is first_runs[run.system]):
        for searches in run.searches:
            usual = searches["tried"][0]
            (chosen,) = (each for each in searches["tried"] if each["chosen"])
            owner = f"{run.system}, {searches['direction']}" if run.searches[1:] else run.system
            figures = [
                f"{chosen[name]:.{decimals}f} ({signed(chosen[name] - usual[name], decimals)})"
                for name, decimals in (("bleu", 1), ("chrf", 1), ("length_ratio", 2))
            ]
            rows.append([owner, chosen["label"], *figures])
    header = ["searches", "chosen", "development BLEU (gain)", "chrF", "length ratio"]
    return Grid(header, rows) if rows else None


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
