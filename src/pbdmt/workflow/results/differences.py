"""Where the two rows of a study's main claims differ, for the report."""

from pbdmt.evaluation.analysis import analyse
from pbdmt.evaluation.outputs import ScoredOutputs, System
from pbdmt.evaluation.runs import RowRun, leaked_lines
from pbdmt.evaluation.statistics.claims import claimed_columns
from pbdmt.evaluation.test_sets import StoredTestSets
from pbdmt.reporting.answers import judged_claims
from pbdmt.reporting.report import RowDifferences
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.study.tables import Claim, Column
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.tables import score_folders


def _first_run(scored: ScoredTable, system: str, column: Column) -> RowRun:
    return next(run for run in scored.runs_of(system) if column in run.translations)


def _differences(
    project: Project, scored: ScoredTable, claim: Claim, *, uses_store: bool
) -> RowDifferences:
    column = claimed_columns(scored.table, claim)[0]
    test_sets = StoredTestSets(scored.table, project.store)
    folders = score_folders(project, scored.table) if uses_store else {}
    systems = []
    folder_of_output = {}
    for name in (claim.worse, claim.better):
        run = _first_run(scored, name, column)
        output = tuple(run.translations[column])
        systems.append(System(name, [output]))
        if (name, run.seed, column) in folders:
            folder_of_output[output] = folders[name, run.seed, column]

    references = [test_sets.reference(column)]
    source = test_sets.source(column)
    outputs = ScoredOutputs(column.target_language, references, source, folder_of_output)
    leaked = leaked_lines(scored.table, scored.runs)[column]
    counted = [index for index in range(outputs.lines) if index + 1 not in leaked]
    return RowDifferences(column, analyse(outputs, systems, lines=counted))


def row_differences(
    project: Project, scored: ScoredTable, *, uses_store: bool
) -> list[RowDifferences]:
    """For the table's first claim that has a verdict, and for each of the user's."""
    claims = [judged.claim for judged in judged_claims(scored) if judged.finding]
    by_rows: dict[tuple[str, str], Claim] = {}
    for claim in claims:
        if claim is claims[0] or claim.stated_by_user:
            by_rows.setdefault((claim.better, claim.worse), claim)
    return [
        _differences(project, scored, claim, uses_store=uses_store) for claim in by_rows.values()
    ]
