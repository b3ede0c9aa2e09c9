"""Recorded results: runs that are committed, and everything rebuilt from their translations.

runs/<table>/<system>.seed<N>.json   settings, commit, hardware, compute, curves, data counts
figures/<name>.json                  what one of the paper's figures shows
translations/.../<file>.txt.gz       as under results/<study>/translations
"""

import gzip
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from pbdmt.corpus.text import read_lines
from pbdmt.errors import PbdmtError
from pbdmt.evaluation.runs import (
    RowRun,
    finished_runs,
    known_from,
    merged_facts,
    row_recipe,
    translation_path,
)
from pbdmt.files import atomic, read_json, write_json
from pbdmt.reporting.paper_figures import Probe
from pbdmt.reporting.report import write_report
from pbdmt.reporting.tables import ScoredTable, write_table
from pbdmt.study.plan import Plan
from pbdmt.study.specs import ModelSpec, ProbeSpec
from pbdmt.study.tables import Column, Table
from pbdmt.workflow.assemble import finished_probes, report_of, score
from pbdmt.workflow.migration import migrated_run
from pbdmt.workflow.project import Project


def _run_file(folder: Path, table: Table, run: RowRun) -> Path:
    return folder / "runs" / table.name / f"{table.slug_of(run.system)}.seed{run.seed}.json"


def _gzipped(folder: Path, table: Table, system: str, column: Column, seed: int) -> Path:
    return folder / "translations" / f"{translation_path(table, system, column, seed)}.gz"


def _write(folder: Path, table: Table, run: RowRun) -> None:
    for column, lines in run.translations.items():
        with atomic(_gzipped(folder, table, run.system, column, run.seed)) as partial:
            partial.write_bytes(
                gzip.compress("".join(f"{line}\n" for line in lines).encode(), mtime=0)
            )
    facts = {name: value for name, value in vars(run).items() if name != "translations"}
    write_json(_run_file(folder, table, run), {**facts, "columns": list(run.translations)})


def recorded_runs(project: Project, table: Table) -> list[RowRun]:
    folder, runs = project.recorded, []
    for path in sorted((folder / "runs" / table.name).glob("*.json")):
        content = read_json(path)
        translations = {
            column: list(
                read_lines(_gzipped(folder, table, content["system"], column, content["seed"]))
            )
            for column in map(Column._make, content.pop("columns"))
        }
        runs.append(migrated_run(project.plan, table, RowRun(**content, translations=translations)))
    order = {row.system: number for number, row in enumerate(table.rows)}
    return sorted(runs, key=lambda run: (order.get(run.system, len(order)), run.system, run.seed))


def _lost_models(plan: Plan, table: Table, run: RowRun) -> list[str]:
    """Those that were deleted before the run's facts were gathered."""
    row = next(row for row in table.rows if row.system == run.system)
    if run.seed not in row.seeds:
        return []
    names = plan.ancestry(row.translations(table.name, run.seed).values())
    known = {facts["key"] for facts in run.made_from.values()}
    return [n for n in names if isinstance(plan.specs[n], ModelSpec) and plan.keys[n] not in known]


def _runs_to_write(project: Project, table: Table) -> list[RowRun]:
    """A run that has lost a model since it was recorded keeps the record that it has."""
    recorded = {
        (run.system, run.seed): (run.recipe, run.translations)
        for run in recorded_runs(project, table)
    }
    return [
        run
        for run in finished_runs(project.plan, project.store, table)
        if recorded.get((run.system, run.seed)) != (run.recipe, run.translations)
        or not _lost_models(project.plan, table, run)
    ]


def _refuse_mixed_seeds(project: Project, table: Table, new: Sequence[RowRun]) -> None:
    replaced = {(run.system, run.seed) for run in new}
    kept = [run for run in recorded_runs(project, table) if (run.system, run.seed) not in replaced]
    for old, run in product(kept, new):
        if old.system == run.system and not old.agrees_with(run):
            other = "another winning trial" if old.recipe == run.recipe else "other settings"
            raise PbdmtError(
                f"seed {old.seed} of {old.system} was recorded with {other}, and a row's "
                "seeds must share their settings. Run that seed too, or delete "
                f"{_run_file(project.recorded, table, old)}."
            )


def _differs(old: RowRun, new: RowRun) -> bool:
    """A test set more is no difference."""
    lost = any(new.translations.get(c) != lines for c, lines in old.translations.items())
    return lost or old.recipe != new.recipe


def _refuse_losses(project: Project, table: Table, new: Sequence[RowRun]) -> None:
    """A recorded run is neither replaced unasked, nor scored against another test set."""
    replacements = {(run.system, run.seed): run for run in new}
    for old in recorded_runs(project, table):
        path = _run_file(project.recorded, table, old)
        if run := replacements.get((old.system, old.seed)):
            if _differs(old, run) and not project.run.replace:
                raise PbdmtError(
                    f"seed {old.seed} of {old.system} is recorded already, with other settings or "
                    f"translations, in {path}. To replace it, add replace=true to --config."
                )
        elif changed := _changed_test_sets(project.plan, table, old):
            raise PbdmtError(
                f"seed {old.seed} of {old.system} was recorded for another text of {changed[0]}, "
                f"and cannot be scored against this one. Run it again, or delete {path}."
            )


def _changed_test_sets(plan: Plan, table: Table, run: RowRun) -> list[str]:
    """A corpus's key is a hash of its files' content, and a run's facts have the keys."""
    keys = {facts["key"] for facts in run.made_from.values()}

    def is_same(corpus: str) -> bool:
        if corpus in run.made_from:
            return bool(run.made_from[corpus]["key"] == plan.keys[corpus])
        return plan.keys[corpus] in keys  # it was renamed

    return [
        " ".join(column)
        for column, corpus in table.columns.items()
        if column in run.translations and not is_same(corpus)
    ]


def _lend(project: Project) -> None:
    """Fill the rows that are not recorded from those of other tables with the same settings."""
    plan, folder = project.plan, project.recorded
    known = {
        what: cell
        for table in plan.tables.values()
        for run in recorded_runs(project, table)
        for what, cell in known_from(plan, table, run).items()
    }
    for table in plan.tables.values():
        runs = finished_runs(plan, project.store, table, known)
        new = [run for run in runs if not _run_file(folder, table, run).exists()]
        _refuse_mixed_seeds(project, table, new)
        for run in new:
            _write(folder, table, run)


def _rebuilt(project: Project, table: Table) -> ScoredTable:
    scored = score(project, table, recorded_runs(project, table))
    planned = {row.system: row_recipe(project.plan, table, row) for row in table.rows}
    outdated = dict.fromkeys(
        run.system for run in scored.runs if planned.get(run.system) != run.recipe
    )
    notes = [
        f"{system} was recorded with settings that the study no longer has." for system in outdated
    ]
    notes += [
        f"Seed {run.seed} of {run.system} was recorded without {', '.join(lost)}, "
        "so its compute and trials are incomplete."
        for run in scored.runs
        if run.system not in outdated and (lost := _lost_models(project.plan, table, run))
    ]
    return replace(scored, notices=[*scored.notices, *notes])


def _recorded_probes(project: Project) -> dict[str, Probe]:
    """Merge in the finished ones, except those that would pass on a corpus's sentences."""
    plan, finished, found = project.plan, finished_probes(project), {}
    for figure, name in plan.probes.items():
        path, spec = project.recorded / "figures" / f"{figure}.json", plan.specs[name]
        if figure in finished and isinstance(spec, ProbeSpec) and not spec.quotes_corpus:
            write_json(path, finished[figure])
        if path.exists():
            found[figure] = read_json(path)
    return dict(found)


def record(project: Project) -> None:
    """Merge the finished runs into the record, by table, row and seed, and rebuild the rest."""
    plan, folder = project.plan, project.recorded
    if plan.budget != 1:
        raise PbdmtError("a run with a budget is a trial, and is not recorded. Leave out `budget`.")
    finished = [(table, _runs_to_write(project, table)) for table in plan.tables.values()]
    for table, runs in finished:
        _refuse_losses(project, table, runs)
        _refuse_mixed_seeds(project, table, runs)
    for table, runs in finished:
        for run in runs:
            _write(folder, table, run)
    _lend(project)
    tables = [scored for table in plan.tables.values() if (scored := _rebuilt(project, table)).runs]
    if not tables:
        raise PbdmtError(f"{plan.name} has no finished or recorded run. Make a table first.")
    for scored in tables:
        write_table(scored, folder / "tables")
    facts = merged_facts(run for scored in tables for run in scored.runs)
    probes = _recorded_probes(project)
    write_report(report_of(project, tables, facts, probes, quoting=False), folder)
