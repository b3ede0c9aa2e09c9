"""Where the two rows of each claim differ, for the report."""

from functools import cache

from pbdmt.evaluation.analysis import analyse
from pbdmt.evaluation.analysis.sentences import contrast
from pbdmt.evaluation.outputs import ScoredOutputs, System
from pbdmt.evaluation.runs import leaked_lines
from pbdmt.evaluation.statistics.claims import claimed_columns
from pbdmt.evaluation.test_sets import StoredTestSets
from pbdmt.reporting.answers import judged_claims
from pbdmt.reporting.report import RowDifferences
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.study.tables import Claim, Column
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.tables import score_folders


def _at_first_seed(scored: ScoredTable, system: str, column: Column) -> System:
    run = next(run for run in scored.runs_of(system) if column in run.translations)
    return System(system, [tuple(run.translations[column])])


def row_differences(
    project: Project, scored: ScoredTable, *, uses_store: bool
) -> dict[Claim, RowDifferences]:
    """The table's first claim that has a verdict, and each of the user's, gets a whole analysis."""
    table = scored.table
    test_sets = StoredTestSets(table, project.store)
    folders = score_folders(project, table) if uses_store else {}
    leaked = leaked_lines(table, scored.runs)

    @cache  # it keeps each output's statistics
    def outputs_of(column: Column) -> ScoredOutputs:
        references, source = [test_sets.reference(column)], test_sets.source(column)
        by_output = {
            tuple(run.translations[column]): folders[run.system, run.seed, column]
            for run in scored.runs
            if (run.system, run.seed, column) in folders
        }
        return ScoredOutputs(column.target_language, references, source, by_output)

    differences: dict[Claim, RowDifferences] = {}
    for claim in (judged.claim for judged in judged_claims(scored) if judged.finding):
        column = claimed_columns(table, claim)[0]
        systems = [_at_first_seed(scored, name, column) for name in (claim.worse, claim.better)]
        outputs = outputs_of(column)
        counted = [index for index in range(outputs.lines) if index + 1 not in leaked[column]]
        is_main = claim.stated_by_user or not differences
        analysis = analyse(outputs, systems, lines=counted) if is_main else None
        baseline, system = systems
        sentences = contrast(outputs, baseline, system, counted)
        differences[claim] = RowDifferences(column, sentences, analysis)
    return differences
