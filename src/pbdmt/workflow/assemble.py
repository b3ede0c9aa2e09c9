"""Scoring tables, and summing up whatever results match the plan."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from pbdmt.corpus.text import read_lines, text_files
from pbdmt.errors import PbdmtError, describe
from pbdmt.evaluation.off_target import Identifier
from pbdmt.evaluation.published import Published
from pbdmt.evaluation.results import CLAIM_METRIC, Finding, Results, Score, evaluate
from pbdmt.evaluation.runs import (
    Facts,
    RowRun,
    column_text,
    finished_runs,
    leaked_lines,
    stored_facts,
)
from pbdmt.evaluation.verdicts import stopped_early
from pbdmt.experiments.planning import CONFIG
from pbdmt.files import read_json, remove, write_json, write_text
from pbdmt.reporting.figures import render
from pbdmt.reporting.paper_figures import Probe, drawings
from pbdmt.reporting.report import Report, Texts, write_report
from pbdmt.reporting.tables import ScoredTable, markdown, markdown_grid, write_table
from pbdmt.study.base import sides
from pbdmt.study.keys import fingerprint
from pbdmt.study.plan import table_inputs
from pbdmt.study.sources import Corpus
from pbdmt.study.specs import CorpusSpec
from pbdmt.study.tables import Table
from pbdmt.workflow.project import Project


def _corpora(project: Project) -> list[Corpus]:
    names = (name.rpartition(".")[0] for name in project.plan.names(CorpusSpec))
    corpora = project.plan.study.corpora
    return [
        corpora[whole] for name in sorted(names) for whole in (corpora[name].part_of, name) if whole
    ]


def notices(project: Project) -> list[str]:
    found = []
    if any(corpus.generated for corpus in _corpora(project)):
        found.append("The data is synthetic, so these scores say nothing about real text.")
    if project.plan.budget != 1:
        found.append(f"Training ran for {project.plan.budget:g} of each schedule.")
    if project.plan.budget < 1:
        found.append("Such a trial decides no claim.")
    return found


def _at_full_size(project: Project) -> bool:
    return project.plan.study.full_size and project.plan.budget == 1


def _texts(project: Project, table: Table) -> Texts:
    present = [column for column, corpus in table.columns.items() if project.store[corpus].exists()]
    return {column: column_text(project.store, table, column) for column in present}


def _identifier(project: Project, table: Table) -> Identifier:
    samples: dict[str, set[str]] = {}
    for corpus in table.language_samples:
        for path in text_files(project.store[corpus]):
            samples.setdefault(path.stem, set()).update(read_lines(path))
    return Identifier(samples)


def _scored(
    project: Project, table: Table, runs: Sequence[RowRun], results: Results
) -> ScoredTable:
    found = notices(project)
    for column, lines in leaked_lines(project.plan, table, runs).items():
        if lines:
            found.append(
                f"{len(lines):,} lines of {' '.join(column)} are in the training text, and are "
                "left out of every score."
            )
    if project.plan.budget >= 1:
        found += [
            f"{system} was still improving fast when it stopped, so it decides no claim."
            for system in stopped_early(table, runs)
        ]
    return ScoredTable(table, runs, results, found, _at_full_size(project))


def score(project: Project, table: Table, runs: Sequence[RowRun]) -> ScoredTable:
    references = {column: text[1] for column, text in _texts(project, table).items() if runs}
    usable = runs if all(project.store[corpus].exists() for corpus in table.corpora) else []
    identify = _identifier(project, table) if usable and table.language_samples else None
    published, full_scale = Published(CONFIG / "published.csv"), project.plan.study.full_size
    trial = project.plan.budget < 1
    leaked = leaked_lines(project.plan, table, runs)
    results = evaluate(table, usable, references, published, full_scale, identify, trial, leaked)
    return _scored(project, table, runs, results)


def _state(project: Project, names: Sequence[str]) -> list[tuple[str, int]]:
    """Which of these store folders exist, and since when."""
    folders = (project.store[name] for name in names)
    return [(folder.name, folder.stat().st_mtime_ns) for folder in folders if folder.exists()]


def _table_state(project: Project, table: Table) -> str:
    return fingerprint([project.plan.table_key(table.name), _state(project, table_inputs(table))])


def _results_file(project: Project, table: Table) -> Path:
    return project.public / "tables" / f".{table.name}.json"


def _kept(project: Project, scored: ScoredTable) -> ScoredTable:
    """Keep a table's scores and claims, so that the next summing up need not score it again."""
    content = {"state": _table_state(project, scored.table), **vars(scored.results)}
    write_json(_results_file(project, scored.table), content)
    return scored


def make_table(project: Project, name: str) -> None:
    table = project.plan.tables[name]
    scored = score(project, table, finished_runs(project.plan, project.store, table))
    write_table(_kept(project, scored), project.public / "tables")


def _current(project: Project, table: Table) -> ScoredTable:
    """The table with whichever rows are done."""
    runs, path = finished_runs(project.plan, project.store, table), _results_file(project, table)
    if path.exists() and (kept := read_json(path))["state"] == _table_state(project, table):
        results = Results(
            [Score(*s) for s in kept["scores"]], [Finding(*f) for f in kept["findings"]]
        )
        return _scored(project, table, runs, results)
    return _kept(project, score(project, table, runs))


def finished_probes(project: Project) -> dict[str, Probe]:
    paths = {f: project.store[name] / "probe.json" for f, name in project.plan.probes.items()}
    return {figure: read_json(path) for figure, path in paths.items() if path.exists()}


def make_figure(project: Project, name: str) -> None:
    tables = [_current(project, table) for n, table in project.plan.tables.items() if n == name]
    draw = drawings(finished_probes(project), tables)[name]
    render(draw, notices(project), project.public / "figures" / name)


def report_of(
    project: Project,
    tables: Sequence[ScoredTable],
    facts: Facts,
    probes: Mapping[str, Probe],
    *,
    quoting: bool,
) -> Report:
    return Report(
        study=project.plan.name,
        description=project.plan.study.description,
        notices=notices(project),
        tables=tables,
        facts=facts,
        credits=list(dict.fromkeys(corpus.credit for corpus in _corpora(project) if corpus.credit)),
        texts={s.table.name: _texts(project, s.table) for s in tables if quoting},
        probes=probes,
        budget=project.plan.budget,
    )


def _withdraw_outdated(project: Project, tables: Sequence[ScoredTable]) -> None:
    """After new settings and a failure, an earlier run's files would contradict the rest."""
    for scored in tables:
        path = project.public / "tables" / f"{scored.table.name}.md"
        if path.exists() and path.read_bytes() != markdown(scored).encode():
            write_table(scored, project.public / "tables")
    for file, (name, _) in project.translations.items():
        if not project.store[name].exists():
            remove(project.public / "translations" / file)
    drawable = drawings(finished_probes(project), tables)
    for figure in set(project.plan.figures) - set(drawable):
        for path in project.figure_files(figure):
            remove(path)


def assemble(project: Project, *, always: bool = True) -> list[ScoredTable]:
    plan, mark = project.plan, project.assembled_mark
    tables = [_current(project, table) for table in plan.tables.values()]
    state = fingerprint(_state(project, list(plan.specs)))
    fresh = all(path.exists() for path in [mark, *project.summaries]) and mark.read_text() == state
    if always or not fresh:
        project.mark_budget()
        _withdraw_outdated(project, tables)
        facts = stored_facts(plan, project.store, plan.specs)
        write_report(
            report_of(project, tables, facts, finished_probes(project), quoting=True),
            project.public,
        )
        for other in set(mark.parent.glob("*")) - {mark}:
            remove(other)
        write_text(mark, state)
    return tables


def _best_command(project: Project, scored: ScoredTable) -> str | None:
    """For the table's first direction. Test scores have no say."""
    column, found = next(iter(scored.table.columns)), {}
    for row in scored.table.rows:
        (hop, *later), folder = row.chains.get(row.key(column), [None]), project.public / "models"
        if (
            hop
            and not later
            and (folder / hop.model).exists()
            and (path := project.store[hop.model] / "metrics.json").exists()
        ):
            dev = read_json(path)["dev"]
            found[folder / hop.model] = dev.get(f"bleu.{column.direction}", dev.get("bleu", 0))
    if not found:
        return None
    best, (source, target) = max(found, key=found.__getitem__), sides(column.direction)
    several = len(read_json(best / "config.json")["directions"]) > 1
    return (
        shlex.join(["pbdmt", "translate", str(best), *["--from", source, "--to", target] * several])
        + " < input.txt"
    )


def finish_run(project: Project) -> None:
    """End every run, failed or not, with the results so far."""
    try:
        tables = assemble(project, always=False)
    except (PbdmtError, OSError) as error:
        print(f"The report was not updated: {describe(error)}", file=sys.stderr)
        return
    for scored in tables:
        if scored.runs:
            grid = markdown_grid(scored.grid(CLAIM_METRIC))
            print(f"\n{scored.table.title}\n\n{grid}\n", *scored.notices, sep="\n", file=sys.stderr)
    print(f"Report: {project.public / 'report.html'}", file=sys.stderr)
    if command := next(filter(None, (_best_command(project, scored) for scored in tables)), None):
        print(
            f"To translate with the best model on the development set:\n  {command}",
            file=sys.stderr,
        )
