"""The jobs that choose on development data: a model's search, and the best of a table's models."""

from pbdmt.study.base import Ref, Source
from pbdmt.study.model_settings import Decoding
from pbdmt.study.specs.base import JobKind, Spec
from pbdmt.study.specs.translations import Hop

CHOICE = "choice.json"
"""A file in the winner's folder, which says how it was chosen."""
SEARCHES = "searches.json"
"""A file in a search's folder, with the scores of each that was tried."""


class SearchSpec(Spec):
    """The search with which a model translates the development set best, and that translation."""

    stage = "choose_search"
    runs = JobKind(
        rule="choose_search",
        about="Translate the development set with each of a model's searches, and keep the best.",
        function="pbdmt.jobs.winner:choose_search",
        device="one",
    )

    hop: Hop
    dev: Ref
    decodings: tuple[Decoding, ...]
    """The first is the usual one."""
    learned: tuple[Source, ...] = ()
    """What parents from outside learned from. No development line of theirs counts."""


class WinnerSpec(Spec):
    """A copy of the model, or of the ensemble, that translates the development set best."""

    stage = "choose_model"
    is_model = True
    runs = JobKind(
        rule="choose_model",
        about="Compare the rows' translations of the development set, and keep the best model.",
        function="pbdmt.jobs.winner:choose_model",
        device="one",
    )

    labels: tuple[str, ...]
    """The rows' names. The first is the baseline, and a tie goes to the earlier."""
    searches: tuple[Ref, ...]
    models: tuple[Ref, ...]
    """All that those searches use."""
    seed_spread: float
