"""The files of recorded runs, under results/recorded/<study>/.

runs/<table>/<system>.seed<N>.json   settings, commit, hardware, compute, curves, data counts
translations/.../<file>.txt.gz       as under results/<study>/translations
"""

import gzip
from pathlib import Path

from pbdmt.corpus.text import read_lines
from pbdmt.evaluation.runs import RowRun
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import atomic
from pbdmt.store.migration import migrated_runs
from pbdmt.study.tables import Column, Table
from pbdmt.workflow.project import Project


def run_file(project: Project, table: Table, run: RowRun) -> Path:
    name = f"{table.slug_of(run.system)}.seed{run.seed}.json"
    return project.recorded / "runs" / table.name / name


def _translation_file(
    project: Project, table: Table, system: str, column: Column, seed: int
) -> Path:
    return project.recorded / "translations" / f"{table.translation_path(system, column, seed)}.gz"


def write_run(project: Project, table: Table, run: RowRun) -> None:
    for column, lines in run.translations.items():
        text = "".join(f"{line}\n" for line in lines)
        with atomic(_translation_file(project, table, run.system, column, run.seed)) as partial:
            # Without a date in it, the same text gives the same file.
            partial.write_bytes(gzip.compress(text.encode(), mtime=0))
    fields = {name: value for name, value in vars(run).items() if name != "translations"}
    write_json(run_file(project, table, run), {**fields, "columns": list(run.translations)})


def _read_run(project: Project, table: Table, path: Path) -> RowRun:
    fields = read_json(path)
    translations = {}
    for test_set, direction in fields.pop("columns"):
        column = Column(test_set, direction)
        file = _translation_file(project, table, fields["system"], column, fields["seed"])
        translations[column] = list(read_lines(file))
    return RowRun(**fields, translations=translations)


def recorded_runs(project: Project, table: Table) -> list[RowRun]:
    """A table's runs in the order of its rows. Rows that the study no longer has come last."""
    paths = sorted((project.recorded / "runs" / table.name).glob("*.json"))
    runs = migrated_runs(project.plan, table, [_read_run(project, table, path) for path in paths])
    position = {row.system: number for number, row in enumerate(table.rows)}
    last = len(position)
    return sorted(runs, key=lambda run: (position.get(run.system, last), run.system, run.seed))
