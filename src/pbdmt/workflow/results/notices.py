"""What a reader must know before trusting a study's numbers, and whom its data is owed to."""

from collections.abc import Sequence

from pbdmt.evaluation.runs import RowRun, leaked_lines
from pbdmt.evaluation.statistics.verdicts import stopped_early
from pbdmt.evaluation.test_sets import StoredTestSets
from pbdmt.study.plan import Plan
from pbdmt.study.settings.corpora import Corpus
from pbdmt.study.specs.text import CorpusSpec
from pbdmt.study.tables import Table


def _corpora_used(plan: Plan) -> list[Corpus]:
    """The corpora that the plan reads, and any of which one of those is a part."""
    names = [ref.spec_as(CorpusSpec, "corpus").corpus for ref in plan.of_kind(CorpusSpec)]
    corpora = []
    for name in sorted(names):
        corpus = plan.study.corpora[name]
        if corpus.part_of:
            corpora.append(plan.study.corpora[corpus.part_of])
        corpora.append(corpus)
    return corpora


def corpus_credits(plan: Plan) -> list[str]:
    return list(dict.fromkeys(corpus.credit for corpus in _corpora_used(plan) if corpus.credit))


def study_notices(plan: Plan) -> list[str]:
    notices = []
    if any(corpus.generated for corpus in _corpora_used(plan)):
        notices.append("The data is synthetic, so these scores say nothing about real text.")
    if plan.budget != 1:
        notices.append(f"Training ran for {plan.budget:g} of each schedule.")
    if plan.budget < 1:
        notices.append("Such a trial decides no claim.")
    return notices


def table_notices(
    plan: Plan, table: Table, runs: Sequence[RowRun], test_sets: StoredTestSets
) -> list[str]:
    """The study's notices, and then the table's own."""
    notices = study_notices(plan)
    for column, lines in leaked_lines(table, runs).items():
        if lines:
            notices.append(
                f"{len(lines):,} lines of {column.label} are in the training text, and are "
                "left out of every score."
            )
    names = dict.fromkeys(column.test_set for column in test_sets.development_columns())
    if names:
        notices.append(
            f"The scores on {' and '.join(names)} are development scores, which flatter whatever "
            "was chosen by them."
        )
    if plan.budget >= 1:  # in a trial, every row is expected to stop early
        notices += [
            f"{system} was still improving fast when it stopped, so it decides no claim."
            for system in stopped_early(table, runs)
        ]
    return notices
