"""The job `draw_figure`: one of the paper's figures, from its probe and its table."""

from pbdmt.files.versioned import read_json
from pbdmt.reporting.figures import drawings
from pbdmt.reporting.figures.base import Probe, render
from pbdmt.workflow.notices import study_notices
from pbdmt.workflow.project import Project
from pbdmt.workflow.scoring import current_table


def finished_probes(project: Project) -> dict[str, Probe]:
    """What the finished probes measured, by figure."""
    probes: dict[str, Probe] = {}
    for figure, name in project.plan.probes.items():
        path = project.store[name] / "probe.json"
        if path.exists():
            probes[figure] = read_json(path)
    return probes


def make_figure(project: Project, name: str) -> None:
    table = project.plan.tables.get(name)
    tables = [current_table(project, table)] if table else []
    draw = drawings(finished_probes(project), tables)[name]
    render(draw, study_notices(project.plan), project.public / "figures" / name)
