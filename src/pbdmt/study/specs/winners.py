"""The job that picks the best of a table's models, on development data."""

from collections.abc import Collection, Mapping

from pbdmt.study.base import Direction, Ref, Source
from pbdmt.study.model_settings import Decoding
from pbdmt.study.specs.base import JobKind, Spec

LEAST_TELLING_BLEU = 5
"""Below this, BLEU rests on a few matches of four words, and ranks models mostly by luck."""
CHOICE = "choice.json"
"""A file in the winner's folder, which says how it was chosen."""


def deciding_metric(candidates: Collection[Mapping[str, float]]) -> str:
    """The metric by which to compare models or checkpoints, given each one's scores."""
    bleu_tells = any(scores.get("bleu", 0) >= LEAST_TELLING_BLEU for scores in candidates)
    have_chrf = all("chrf" in scores for scores in candidates)
    return "chrf" if have_chrf and not bleu_tells else "bleu"


class WinnerSpec(Spec):
    """A copy of the model that translates the development set best."""

    stage = "choose_model"
    version = 2
    is_model = True
    runs = JobKind(
        rule="choose_model",
        about="Translate the development set with each row's model, and keep the best.",
        function="pbdmt.jobs.winner:choose_model",
        device="one",
    )

    labels: tuple[str, ...]
    """The rows' names. The first is the baseline, and a tie goes to the earlier."""
    models: tuple[Ref, ...]
    direction: Direction
    dev: Ref
    decoding: Decoding
    own_decodings: dict[str, Decoding] = {}
    """By label, the rows that decode otherwise."""
    seed_spread: float
    learned: tuple[Source, ...] = ()
    """What parents from outside learned from. No development line of theirs counts."""
