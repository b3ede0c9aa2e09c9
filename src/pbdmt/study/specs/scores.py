"""The folder that keeps a translation's scores, sentence by sentence."""

from pbdmt.study.base import Ref
from pbdmt.study.specs.base import Spec


class ScoreSpec(Spec):
    """Each metric's statistics for each sentence of a translation's test sets.

    Its folder has one file for each test set and metric. The key names no metric, so a new metric
    adds its files beside the others. Scoring often takes less time than starting a process, so it
    is no job of its own: `score_table` fills whichever of its table's folders lack something.
    """

    stage = "score"

    translation: Ref
    references: tuple[Ref, ...]
    language_samples: tuple[Ref, ...] = ()
    """The corpora from which `off_target` learns to tell the languages apart."""


def scores_of(translation: str) -> str:
    """The name of the spec that keeps the scores of the translation of this name."""
    return f"scores.{translation}"
