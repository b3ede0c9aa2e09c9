"""The job `assemble`: the report, scores.csv and claims.csv, from whatever matches the plan."""

from collections.abc import Mapping, Sequence

from pbdmt.evaluation.facts import Facts, stored_facts
from pbdmt.evaluation.references import StoredTestSets
from pbdmt.files.writing import remove, write_text
from pbdmt.reporting.figures import drawings
from pbdmt.reporting.figures.base import Probe
from pbdmt.reporting.report import Report, Texts, sample_column, write_report
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.reporting.table_files import write_table
from pbdmt.reporting.tables import markdown
from pbdmt.study.keys import fingerprint
from pbdmt.workflow.differences import row_differences
from pbdmt.workflow.drawing import finished_probes
from pbdmt.workflow.notices import corpus_credits, study_notices
from pbdmt.workflow.project import Project
from pbdmt.workflow.scoring import current_table, make_table, score, store_state

__all__ = ["assemble", "make_table", "report_of", "score"]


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


def _withdraw_outdated(
    project: Project, tables: Sequence[ScoredTable], probes: Mapping[str, Probe]
) -> None:
    """After new settings and a failure, an earlier run's files would contradict the rest."""
    for scored in tables:
        path = project.public / "tables" / f"{scored.table.name}.md"
        if path.exists() and path.read_bytes() != markdown(scored).encode():
            write_table(scored, path.parent)
    for public_path, stored in project.translations.items():
        if not project.store[stored.spec].exists():
            remove(project.public / "translations" / public_path)
    drawable = drawings(probes, tables)
    for figure in project.plan.figures:
        if figure not in drawable:
            for path in project.figure_files(figure):
                remove(path)


def _summaries_are_current(project: Project, state: str) -> bool:
    mark = project.assembled_mark
    all_exist = all(path.exists() for path in (mark, *project.summaries))
    return all_exist and mark.read_text() == state


def _mark_as_assembled(project: Project, state: str) -> None:
    mark = project.assembled_mark
    for other_plans_mark in set(mark.parent.glob("*")) - {mark}:
        remove(other_plans_mark)
    write_text(mark, state)


def assemble(project: Project, *, always: bool = True) -> list[ScoredTable]:
    """Write the summaries, and return the tables. Without `always`, current ones are left alone."""
    plan = project.plan
    tables = [current_table(project, table) for table in plan.tables.values()]
    # COMET's scores arrive later than the others, in folders that are there already.
    scores_known = [len(scored.results.scores) for scored in tables]
    state = fingerprint([store_state(project, plan.specs), scores_known])
    if not always and _summaries_are_current(project, state):
        return tables

    project.mark_budget()
    probes = finished_probes(project)
    _withdraw_outdated(project, tables, probes)
    facts = stored_facts(plan, project.store, plan.specs)
    write_report(report_of(project, tables, facts, probes, for_record=False), project.public)
    _mark_as_assembled(project, state)
    return tables
