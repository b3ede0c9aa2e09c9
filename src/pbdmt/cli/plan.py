"""pbdmt plan"""

import json
from typing import Annotated, Any

from typer import Option

from pbdmt.files import OWN_STUDY

Study = Annotated[
    str | None, Option(help="A shipped study or a file. By default study.yaml, or demo.")
]

_UNITS = {
    "parameters": "parameters",
    "tokens": "tokens",
    "flops": "FLOPs",
    "gpu_hours": "GPU-hours",
    "core_minutes": "core-minutes",
    "disk_bytes": "disk",
}
CORE_FLOPS = 70e9
"""What one core sustains on a small model; see docs/speed.md."""
MOST_CORE_MINUTES = 100 * 60
"""A study that is dearer than this is priced for GPUs."""


def study_here(asked: str | None) -> str:
    return asked or (str(OWN_STUDY) if OWN_STUDY.is_file() else "demo")


def _short(value: float, key: str) -> str:
    if key == "flops":
        return f"{value:.1e}"
    if key in ("gpu_hours", "core_minutes"):
        if value < 0.01:
            return "under 0.01"
        return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
    power = sum(value >= 1000**n for n in range(1, 5))
    unit = ("", "k", "M", "G", "T")[power] + "B" * (key == "disk_bytes")
    return f"{value / 1000**power:,.1f} {unit}".strip()


def plan(
    study: Study = None,
    budget: Annotated[float, Option(help="The share of every schedule.")] = 1.0,
    tflops: Annotated[
        float | None,
        Option(min=1e-6, help="What one GPU sustains. By default 94, or 30% of an A100."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print unrounded figures as JSON.")] = False,
) -> None:
    """Estimate what a study would train, and what each table would cost."""
    from pbdmt.reporting.tables import Grid, markdown_grid
    from pbdmt.study.costs import ASSUMED_TFLOPS, Cost, cost, total
    from pbdmt.study.plan import table_inputs
    from pbdmt.study.specs import ModelSpec
    from pbdmt.workflow.project import Project

    found, speed = (
        Project.load({"study": study_here(study), "budget": budget}).plan,
        tflops or ASSUMED_TFLOPS,
    )
    costs = {name: cost(found, name) for name in found.specs}

    def figures(own: Cost) -> dict[str, Any]:
        return {
            **own._asdict(),
            "gpu_hours": own.gpu_hours(speed),
            "core_minutes": own.flops / CORE_FLOPS / 60,
        }

    models = {name: figures(costs[name]) for name in found.names(ModelSpec)}
    tables = {
        name: figures(total(costs[needed] for needed in found.ancestry(table_inputs(table))))
        for name, table in found.tables.items()
    }
    whole = figures(total(costs.values()))
    if as_json:
        facts = {"study": found.name, "budget": budget, "tflops": speed}
        print(json.dumps({**facts, "models": models, "tables": tables, "total": whole}, indent=1))
        return
    on_cpu = tflops is None and whole["core_minutes"] < MOST_CORE_MINUTES
    shown = [key for key in _UNITS if key != ("gpu_hours" if on_cpu else "core_minutes")]
    for title, rows, keys in (
        ("model", models, shown),
        ("table", tables | {"all": whole}, shown[2:]),
    ):
        cells = [[name, *(_short(row[key], key) for key in keys)] for name, row in rows.items()]
        print(markdown_grid(Grid([title, *map(_UNITS.__getitem__, keys)], cells)), end="\n\n")
    machine = f"GPUs that sustain {speed:.3g} TFLOP/s"
    if on_cpu:
        machine = f"cores that sustain {CORE_FLOPS / 1e9:g} GFLOP/s"
    print(
        f"Estimates for {machine}. A table counts all it needs, and "
        "tables share models.\nDisk counts the corpora that state their `sentences`. While a model "
        "trains, its resume state takes seven times its size."
    )
