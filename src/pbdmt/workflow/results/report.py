"""The report, scores.csv, claims.csv and the figures, from whatever matches the plan."""

from collections.abc import Mapping, Sequence

from pbdmt.evaluation.facts import Facts, stored_facts
from pbdmt.evaluation.test_sets import StoredTestSets
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import remove
from pbdmt.reporting.figures import drawings
from pbdmt.reporting.figures.base import Probe, render
from pbdmt.reporting.report import Report, Texts, sample_column, write_report
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.reporting.tables import markdown_grid
from pbdmt.store.paths import SUMMARY_FIGURES
from pbdmt.study.plan import distinct
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.differences import row_differences
from pbdmt.workflow.results.notices import corpus_credits, study_notices
from pbdmt.workflow.results.tables import current_table
from pbdmt.workflow.staleness import REPORT_NOTES, Staleness, is_another_model, report_state


def _source_and_reference(project: Project, scored: ScoredTable) -> Texts:
    test_sets = StoredTestSets(scored.table, project.store)
    column = sample_column(scored)
    if not test_sets.has(column):
        return {}
    return {"source": test_sets.source(column), "reference": test_sets.reference(column)}


def report_of(
    project: Project,
    tables: Sequence[ScoredTable],
    facts: Facts,
    probes: Mapping[str, Probe],
    *,
    for_record: bool,
) -> Report:
    """The record's report quotes no corpus, and takes no statistics from the store."""
    texts = {}
    if not for_record:
        texts = {scored.table.name: _source_and_reference(project, scored) for scored in tables}
    return Report(
        study=project.plan.name,
        description=project.plan.study.description,
        notices=study_notices(project.plan),
        tables=tables,
        facts=facts,
        credits=corpus_credits(project.plan),
        texts=texts,
        differences={
            scored.table.name: row_differences(project, scored, uses_store=not for_record)
            for scored in tables
        },
        probes=probes,
        budget=project.plan.budget,
    )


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


def _closing_lines(tables: Sequence[ScoredTable]) -> list[str]:
    lines = []
    for scored in tables:
        if scored.runs:
            grid = markdown_grid(scored.grid(scored.leading_metric))
            lines += ["", scored.table.title, "", grid, "", *scored.notices]
    return lines


def update_report(project: Project) -> list[ScoredTable]:
    """Write the study's report, and return its tables. Nothing else writes it."""
    plan = project.plan
    project.mark_budget()
    tables = [current_table(project, table) for table in plan.tables.values()]
    state = report_state(project)
    facts = stored_facts(project.store, distinct(plan.needed_by(())))
    report = report_of(project, tables, facts, finished_probes(project), for_record=False)
    figures = write_report(report, project.public)

    # After new settings and a failure, an earlier run's files would contradict the report.
    for figure in {*plan.figures, *SUMMARY_FIGURES} - set(figures):
        for path in project.figure_files(figure):
            remove(path)
    stale = Staleness(project, is_forced=lambda _: False)
    for file in filter(stale.of_translation, project.translations):
        remove(project.public / "translations" / file)
    for name in project.model_names:
        if is_another_model(project, name):
            remove(project.public_model(name))

    files = [str(path.relative_to(project.public)) for path in project.summaries if path.exists()]
    notes = {"state": state, "files": files, "lines": _closing_lines(tables)}
    write_json(project.public / REPORT_NOTES, notes)
    return tables
