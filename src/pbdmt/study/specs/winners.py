"""The job that picks the best of a table's models, on development data."""

from pbdmt.study.base import Direction, Ref, Source
from pbdmt.study.model_settings import Decoding
from pbdmt.study.specs.base import JobKind, Spec

CHOICE = "choice.json"
"""A file in the winner's folder, which says how it was chosen."""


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
