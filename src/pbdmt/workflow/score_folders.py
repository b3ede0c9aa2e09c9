"""The store's score folders, and the job that fills one of them."""

from pathlib import Path

from pbdmt.corpus.text import read_lines
from pbdmt.evaluation.estimates import ScoreFolders
from pbdmt.evaluation.references import StoredTestSets
from pbdmt.study.specs.scores import ScoreSpec, scores_of
from pbdmt.study.tables import Output, Table
from pbdmt.workflow.job import Job
from pbdmt.workflow.paths import Paths


def score_folder(paths: Paths, output: Output) -> Path:
    """Where the statistics of one output are kept, in one file for each metric."""
    return paths.store[scores_of(output.translation)] / output.column.key


def score_folders(paths: Paths, table: Table) -> ScoreFolders:
    return {
        (output.row.system, output.seed, output.column): score_folder(paths, output)
        for output in table.outputs()
    }


def score_translation(job: Job) -> None:
    """Compute whichever statistics the job's folder lacks. Each file appears by rename."""
    spec: ScoreSpec = job.spec
    table = job.project.plan.tables[spec.table]
    test_sets = StoredTestSets(table, job.inputs, job.project.comet_environment())
    for output in table.outputs():
        if output.translation != spec.translation:
            continue
        hypotheses = list(read_lines(job.inputs[spec.translation] / output.row.file(output.column)))
        for metric in test_sets.metrics(output.column):
            metric.statistics(hypotheses, score_folder(job.project, output))
