"""pbdmt plan"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

from rich.filesize import decimal, pick_unit_and_suffix
from typer import Option

from pbdmt.cli.options import Study, Targets, study_or_default

if TYPE_CHECKING:
    from pbdmt.study.base import Ref
    from pbdmt.study.specs.base import Cost

MOST_CORE_MINUTES = 100 * 60
"""A study that costs more than this is priced for GPUs."""

_Figures = dict[str, float]


def _count(value: float) -> str:
    unit, suffix = pick_unit_and_suffix(int(value), ["", "k", "M", "G", "T"], base=1000)
    return f"{value / unit:,.1f} {suffix}".strip()


def _time(value: float) -> str:
    if value < 0.01:
        return "under 0.01"
    if value < 10:
        return f"{value:.2g}"
    return f"{value:,.0f}"


def _flops(value: float) -> str:
    return f"{value:.1e}"


def _disk(value: float) -> str:
    return decimal(round(value))


_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "parameters": ("parameters", _count),
    "tokens": ("tokens", _count),
    "flops": ("FLOPs", _flops),
    "gpu_hours": ("GPU-hours", _time),
    "days": ("days", _time),
    "core_minutes": ("core-minutes", _time),
    "disk_bytes": ("disk", _disk),
    "memory_bytes": ("memory", _disk),
    "detectable_gain": ("detectable gain", "{:.1f}".format),
}
"""For each figure, its column's heading and the function that writes it."""


def _figures(cost: "Cost", tflops: float) -> _Figures:
    from pbdmt.study.specs.base import CORE_FLOPS

    return {
        **cost._asdict(),
        "gpu_hours": cost.gpu_hours(tflops),
        "core_minutes": cost.flops / CORE_FLOPS / 60,
    }


def _print_table(
    title: str, rows: Mapping[str, Mapping[str, float | None]], keys: Sequence[str]
) -> None:
    from pbdmt.reporting.tables import Grid, markdown_grid

    header = [title]
    cells = {name: [name] for name in rows}
    for key in keys:
        heading, write = _COLUMNS[key]
        header.append(heading)
        for name, figures in rows.items():
            figure = figures.get(key)
            cells[name].append("" if figure is None else write(figure))
    print(markdown_grid(Grid(header, list(cells.values()))), end="\n\n")


def plan(
    targets: Targets = None,
    study: Study = None,
    budget: Annotated[float, Option(help="The share of every schedule.")] = 1.0,
    tflops: Annotated[
        float | None,
        Option(min=1e-6, help="What one GPU sustains. By default what `check` measured, or 94."),
    ] = None,
    gpus: Annotated[
        int | None, Option(min=1, help="Also give the days that so many GPUs would take.")
    ] = None,
    memory: Annotated[
        float | None, Option(min=0, help="Refuse a model that needs more gigabytes than this.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print unrounded figures as JSON.")] = False,
) -> None:
    """Estimate what a study would train, and what each table would cost and could detect."""
    import psutil

    from pbdmt.evaluation.statistics.power import ASSUMED_LINES, detectable_gain
    from pbdmt.study.fast_paths import measured_tflops
    from pbdmt.study.plan import distinct
    from pbdmt.study.scheduling import hours_on_gpus
    from pbdmt.study.specs.base import ASSUMED_TFLOPS, CORE_FLOPS
    from pbdmt.study.specs.costs import cost, peak_bytes, require_memory, total
    from pbdmt.study.specs.models import ModelSpec
    from pbdmt.workflow.project import Project

    planned = Project.load({"study": study_or_default(study), "budget": budget}).plan
    targets = targets or []
    jobs = planned.needed_by(targets)
    measured = None if tflops else measured_tflops(jobs)
    speed = tflops or measured or ASSUMED_TFLOPS
    costs = {job: cost(job.spec) for job in jobs}

    def priced(jobs: Sequence["Ref"]) -> _Figures:
        figures = _figures(total(costs[job] for job in distinct(jobs)), speed)
        trained = [job.spec for job in jobs if isinstance(job.spec, ModelSpec)]
        figures["memory_bytes"] = max(map(peak_bytes, trained), default=0)
        if gpus:
            figures["days"] = hours_on_gpus(distinct(jobs), gpus, speed) / 24
        return figures

    models = {str(job): priced([job]) for job in jobs if isinstance(job.spec, ModelSpec)}
    shown = [name for name in planned.tables if not targets or name in targets]
    tables = {}
    for name in shown:
        gain = detectable_gain(planned.tables[name])
        tables[name] = {**priced(planned.needed_by([name])), "detectable_gain": gain}
    whole = priced(jobs)
    is_for_cores = not (tflops or measured or gpus) and whole["core_minutes"] < MOST_CORE_MINUTES
    if memory is not None:
        require_memory(jobs, 1e9 * memory, "--memory")
    elif is_for_cores:
        require_memory(jobs, psutil.virtual_memory().total, "this machine")
    if as_json:
        facts = {"study": planned.name, "budget": budget, "tflops": speed}
        print(json.dumps({**facts, "models": models, "tables": tables, "total": whole}, indent=1))
        return

    if is_for_cores:
        times = ["core_minutes"]
        machine = f"cores that sustain {CORE_FLOPS / 1e9:g} GFLOP/s"
    else:
        times = ["gpu_hours", "days"] if gpus else ["gpu_hours"]
        machine = f"GPUs that sustain {speed:.3g} TFLOP/s" + ", as measured" * bool(measured)
    _print_table(
        "model", models, ["parameters", "tokens", "flops", *times, "disk_bytes", "memory_bytes"]
    )
    _print_table(
        "table", {**tables, "all": whole}, ["flops", *times, "disk_bytes", "detectable_gain"]
    )
    print(
        f"Estimates for {machine}. A table counts all it needs, and "
        "tables share models.\nDisk counts the corpora that state their `sentences`. While a model "
        "trains, its resume state takes seven times its size.\nA table's seeds detect its "
        "detectable gain, in BLEU, four times in five. A test set that states no `sentences` "
        f"counts as {ASSUMED_LINES:,}."
    )
    if gpus:
        print(
            "Days are the least that so many GPUs need. A student waits for its teacher, and a "
            "model uses no more GPUs than an update has micro-batches."
        )
