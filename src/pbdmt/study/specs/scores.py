"""The job that scores a translation, sentence by sentence."""

from pbdmt.study.base import Ref
from pbdmt.study.specs.base import JobKind, Spec


class ScoreSpec(Spec):
    """Each metric's statistics for each sentence of a translation's test sets.

    Its folder has one file for each test set and metric. The key names no metric, so a new metric
    adds its files beside the others.

    Scoring often takes less time than starting a process. So a table does not wait for this rule:
    `score_table` fills whichever of its score folders lack something, all in one process.
    """

    stage = "score"
    runs = JobKind(
        rule="score_translation",
        about="Score one translation. `score_table` does the same for all of a table's.",
        function="pbdmt.workflow.score_folders:score_translation",
        takes_job=True,
        follows_inputs=True,
    )
    unkeyed = ("table",)

    translation: Ref
    references: tuple[Ref, ...]
    language_samples: tuple[Ref, ...] = ()
    """The corpora from which `off_target` learns to tell the languages apart."""
    table: str
    """The table whose metrics are wanted."""


def scores_of(translation: str) -> str:
    """The name of the spec that scores the translation of this name."""
    return f"scores.{translation}"
