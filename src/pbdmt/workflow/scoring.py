"""The job `score_table`: from a table's finished runs to its results and its files."""

from collections.abc import Iterable, Sequence

from pbdmt.evaluation.estimates import Estimates, ScoreFolders
from pbdmt.evaluation.published import Published
from pbdmt.evaluation.references import StoredTestSets
from pbdmt.evaluation.results import Results, evaluate
from pbdmt.evaluation.runs import RowRun, finished_runs, leaked_lines
from pbdmt.experiments.study_files import CONFIG
from pbdmt.files.versioned import read_json, write_json
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.reporting.table_files import write_table
from pbdmt.study.keys import fingerprint
from pbdmt.study.plan import Plan, table_inputs
from pbdmt.study.tables import Table
from pbdmt.workflow.notices import table_notices
from pbdmt.workflow.project import Project
from pbdmt.workflow.score_folders import score_folders


def _with_notices(
    plan: Plan, table: Table, runs: Sequence[RowRun], results: Results
) -> ScoredTable:
    at_full_size = plan.study.full_size and plan.budget == 1
    notices = table_notices(plan, table, runs)
    published = Published(CONFIG / "published.csv")
    if at_full_size:
        notices += [f"Published scores are those of {name}." for name in published.sources(table)]
    quoted = published.quoted_cells(table)
    return ScoredTable(table, runs, results, notices, at_full_size, quoted)


def score(
    project: Project,
    table: Table,
    runs: Sequence[RowRun],
    folders: ScoreFolders | None = None,
    *,
    in_a_hurry: bool = False,
) -> ScoredTable:
    """Score these runs. Without score `folders`, every score comes from the runs' text alone."""
    plan = project.plan
    test_sets = StoredTestSets(table, project.store, project.comet_environment())
    estimates = Estimates(
        table,
        runs if test_sets.are_complete else [],
        metrics_of=test_sets.metrics,
        leaked=leaked_lines(plan, table, runs),
        score_folders=folders or {},
        in_a_hurry=in_a_hurry,
    )
    published = Published(CONFIG / "published.csv")
    results = evaluate(estimates, published, full_size=plan.study.full_size, trial=plan.budget < 1)
    return _with_notices(plan, table, runs, results)


def store_state(project: Project, names: Iterable[str]) -> str:
    """A hash of which of these specs are finished, and since when."""
    folders = [project.store[name] for name in names]
    finished = [(folder.name, folder.stat().st_mtime_ns) for folder in folders if folder.exists()]
    return fingerprint(finished)


def current_table(project: Project, table: Table, *, reuse: bool = True) -> ScoredTable:
    """The table with whichever runs are finished. It fills their score folders where need be.

    Resampling takes seconds even from stored statistics, and every run ends with all tables. So
    the results are kept too, and with `reuse` they serve for as long as no input changes. COMET
    takes minutes, and so runs only without `reuse`, in the table's own job.
    """
    runs = finished_runs(project.plan, project.store, table)
    state = fingerprint([project.table_key(table.name), store_state(project, table_inputs(table))])
    results_file = project.public / "tables" / f".{table.name}.json"
    if reuse and results_file.exists():
        kept = read_json(results_file)
        if kept["state"] == state:
            results = Results.from_lines(kept["scores"], kept["findings"], kept["leads"])
            return _with_notices(project.plan, table, runs, results)

    scored = score(project, table, runs, score_folders(project, table), in_a_hurry=reuse)
    write_json(results_file, {"state": state, **scored.results.as_lines()})
    return scored


def make_table(project: Project, name: str) -> None:
    scored = current_table(project, project.plan.tables[name], reuse=False)
    write_table(scored, project.public / "tables")
