"""The job `record`: merge finished runs into results/recorded, and rebuild the rest from there."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError
from pbdmt.evaluation.facts import merged_facts
from pbdmt.evaluation.runs import (
    Lent,
    RowRun,
    Translation,
    TranslationId,
    finished_runs,
    recipes_served_by,
    row_recipe,
)
from pbdmt.files.versioned import read_json, write_json
from pbdmt.reporting.figures.base import Probe
from pbdmt.reporting.report import write_report
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.reporting.table_files import write_table
from pbdmt.study.plan import Plan, distinct
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.teachers import ProbeSpec
from pbdmt.study.specs.winners import CHOICE
from pbdmt.study.tables import Table
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.record_checks import (
    refuse_losses,
    refuse_lost_scores,
    refuse_mixed_seeds,
)
from pbdmt.workflow.results.recorded_runs import recorded_runs, run_file, write_run
from pbdmt.workflow.results.report import finished_probes, report_of
from pbdmt.workflow.results.tables import score


def _lost_models(plan: Plan, table: Table, run: RowRun) -> list[str]:
    """The run's models that were deleted before its facts were gathered."""
    row = next(row for row in table.rows if row.system == run.system)
    if run.seed not in row.seeds:
        return []
    ancestry = plan.ancestry(row.translations(table.name, run.seed).values())
    models = distinct(ref for ref in ancestry if isinstance(ref.spec, ModelSpec))
    noted_keys = {job["key"] for job in run.made_from.values() if job["stage"] == ModelSpec.stage}
    if len(noted_keys) >= len(models):  # one that shared its teachers has other keys, but as many
        return []
    return [model for model in models if model.key not in noted_keys]


def _runs_to_write(project: Project, table: Table) -> list[RowRun]:
    """The table's finished runs, once it is clear that the record can take them."""
    old_runs = recorded_runs(project, table)
    recorded = {(old.system, old.seed): (old.recipe, old.translations) for old in old_runs}
    new_runs = []
    for run in finished_runs(project.plan, project.store, table):
        is_recorded = recorded.get((run.system, run.seed)) == (run.recipe, run.translations)
        if is_recorded and _lost_models(project.plan, table, run):
            continue  # its record may know more than the store does now
        new_runs.append(run)
    refuse_losses(project, table, old_runs, new_runs)
    refuse_mixed_seeds(project, table, old_runs, new_runs)
    return new_runs


def _translations_of(plan: Plan, table: Table, run: RowRun) -> Lent:
    """A run's translations one by one, so that a row with other directions can use them."""
    row = next((row for row in table.rows if row.system == run.system), None)
    if row and row.files:
        return {}  # each table reads its own files
    names = {}  # it stays empty for an outdated run, which cannot be taken apart
    if row and run.seed in row.seeds and run.recipe == row_recipe(plan, table, row):
        by_chain = row.translations(table.name, run.seed)
        names = {column: by_chain[row.key(column)] for column in table.columns_of(row)}

    translations = {}
    for column, lines in run.translations.items():
        if column not in table.columns:
            continue
        recipes = [run.recipe]
        facts = run.made_from
        if row and column in names:
            recipes = recipes_served_by(row, plan.named[names[column]])
            unrelated = set(plan.ancestry(names.values())) - set(plan.ancestry([names[column]]))
            facts = {name: job for name, job in facts.items() if name not in unrelated}
        for recipe in recipes:
            identity = TranslationId(recipe, run.seed, table.columns[column], column.direction)
            translations[identity] = Translation(lines, facts)
    return translations


def _lend_between_tables(project: Project) -> None:
    """Fill the rows that are not recorded from those of other tables with the same settings."""
    plan = project.plan
    old_runs = {name: recorded_runs(project, table) for name, table in plan.tables.items()}
    lent: dict[TranslationId, Translation] = {}
    for name, table in plan.tables.items():
        for run in old_runs[name]:
            lent.update(_translations_of(plan, table, run))
    for name, table in plan.tables.items():
        runs = finished_runs(plan, project.store, table, lent)
        new_runs = [run for run in runs if not run_file(project, table, run).exists()]
        refuse_mixed_seeds(project, table, old_runs[name], new_runs)
        for run in new_runs:
            write_run(project, table, run)


def _record_notices(plan: Plan, table: Table, runs: list[RowRun]) -> list[str]:
    recipes = {row.system: row_recipe(plan, table, row) for row in table.rows}
    outdated = dict.fromkeys(run.system for run in runs if run.recipe != recipes.get(run.system))
    notices = [
        f"{system} was recorded with settings that the study no longer has." for system in outdated
    ]
    for run in runs:
        if run.system in outdated:
            continue
        lost = _lost_models(plan, table, run)
        if lost:
            notices.append(
                f"Seed {run.seed} of {run.system} was recorded without {', '.join(lost)}, "
                "so its compute and trials are incomplete."
            )
    return notices


def _rebuilt_tables(project: Project) -> list[ScoredTable]:
    """Score the recorded translations afresh. The store's score folders have no part in this."""
    tables = []
    for table in project.plan.tables.values():
        runs = recorded_runs(project, table)
        if runs:
            scored = score(project, table, runs)
            notices = [*scored.notices, *_record_notices(project.plan, table, runs)]
            tables.append(replace(scored, notices=notices))
    return tables


def _record_probes(project: Project) -> dict[str, Probe]:
    """Merge in the finished probes that quote no corpus, and return all that are recorded."""
    finished = finished_probes(project)
    probes: dict[str, Probe] = {}
    for figure, name in project.plan.probes.items():
        spec = name.spec_as(ProbeSpec, "probe")
        path = project.recorded / "figures" / f"{figure}.json"
        if figure in finished and not spec.quotes_corpus:
            write_json(path, finished[figure])
        if path.exists():
            probes[figure] = read_json(path)
    return probes


def _choices_to_write(project: Project) -> dict[Path, dict[str, Any]]:
    """The development scores that chose each finished best model, by their file in the record."""
    choices = {}
    for table in project.plan.tables.values():
        for name in table.winners.values():
            if project.store[name].exists():
                path = project.recorded / "choices" / f"{name}.json"
                choices[path] = read_json(project.store[name] / CHOICE)
                refuse_lost_scores(project, path, choices[path])
    return choices


def record(project: Project) -> None:
    """Merge the finished runs into the record, by table, row and seed, and rebuild the rest."""
    plan = project.plan
    if plan.budget != 1:
        raise PbdmtError("a run with a budget is a trial, and is not recorded. Leave out `budget`.")
    # Every table is checked before any run is written.
    new_runs = {name: _runs_to_write(project, table) for name, table in plan.tables.items()}
    choices = _choices_to_write(project)
    for name, table in plan.tables.items():
        for run in new_runs[name]:
            write_run(project, table, run)
    for path, choice in choices.items():
        write_json(path, choice)
    _lend_between_tables(project)

    tables = _rebuilt_tables(project)
    if not tables:
        raise PbdmtError(f"{plan.name} has no finished or recorded run. Make a table first.")
    for scored in tables:
        write_table(scored, project.recorded / "tables")
    facts = merged_facts(run.made_from for scored in tables for run in scored.runs)
    report = report_of(project, tables, facts, _record_probes(project), for_record=True)
    write_report(report, project.recorded)
