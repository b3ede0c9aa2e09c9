"""The job `score_table`: from a table's finished runs to its results and its files."""

from collections.abc import Sequence

from pbdmt.evaluation.published import published_scores
from pbdmt.evaluation.runs import RowRun, finished_runs, leaked_lines
from pbdmt.evaluation.statistics.estimates import Estimates, ScoreFolders
from pbdmt.evaluation.statistics.results import Results, evaluate
from pbdmt.evaluation.test_sets import StoredTestSets
from pbdmt.files.versioned import write_json
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.reporting.table_files import write_table
from pbdmt.study.specs.scores import scores_of
from pbdmt.study.tables import Table
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.notices import table_notices
from pbdmt.workflow.staleness import kept_results, table_state


def score_folders(project: Project, table: Table) -> ScoreFolders:
    """Where the statistics of each output are kept, in one file for each metric."""
    return {
        (row.system, seed, column): project.store[scores_of(translation)] / column.key
        for row, column, seed, translation in table.outputs()
    }


def _with_notices(
    project: Project, table: Table, runs: Sequence[RowRun], results: Results
) -> ScoredTable:
    plan = project.plan
    at_full_size = plan.study.full_size and plan.budget == 1
    notices = table_notices(plan, table, runs, StoredTestSets(table, project.store))
    published = published_scores()
    if at_full_size:
        notices += [f"Published scores are those of {name}." for name in published.sources(table)]
    return ScoredTable(table, runs, results, notices, at_full_size, published.quoted_cells(table))


def score(
    project: Project,
    table: Table,
    runs: Sequence[RowRun],
    folders: ScoreFolders | None = None,
    *,
    computes_costly: bool = True,
) -> ScoredTable:
    """Score these runs. Without score `folders`, every score comes from the runs' text alone."""
    plan = project.plan
    test_sets = StoredTestSets(table, project.store, project.comet_environment())
    estimates = Estimates(
        table,
        runs if test_sets.are_complete else [],
        metrics_of=test_sets.metrics,
        leaked=leaked_lines(table, runs),
        score_folders=folders or {},
        computes_costly=computes_costly,
    )
    results = evaluate(
        estimates, published_scores(), full_size=plan.study.full_size, trial=plan.budget < 1
    )
    return _with_notices(project, table, runs, results)


def _score_finished_runs(project: Project, table: Table, *, by_its_job: bool) -> ScoredTable:
    """COMET takes minutes, and so runs only in the table's own job."""
    # The state comes first, since a run beside this one may finish a row meanwhile.
    notes = {"state": table_state(project, table.name), "by_its_job": by_its_job}
    runs = finished_runs(project.plan, project.store, table)
    scored = score(project, table, runs, score_folders(project, table), computes_costly=by_its_job)
    files = project.table_files(table.name)
    if by_its_job or files[0].exists():  # an earlier plan's files would contradict the report
        write_table(scored, files[0].parent)
    write_json(project.table_results(table.name), notes | scored.results.as_lines())
    return scored


def make_table(project: Project, name: str) -> None:
    _score_finished_runs(project, project.plan.tables[name], by_its_job=True)


def current_table(project: Project, table: Table) -> ScoredTable:
    """Return the table with whichever runs are finished, scored anew only if those changed."""
    kept = kept_results(project, table.name)
    if not kept:
        return _score_finished_runs(project, table, by_its_job=False)
    results = Results.from_lines(kept["scores"], kept["findings"], kept["leads"])
    runs = finished_runs(project.plan, project.store, table)
    return _with_notices(project, table, runs, results)
