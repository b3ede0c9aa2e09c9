"""What an objective is: a function from a batch's forward pass to a loss."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from torch import Tensor

from pbdmt.batching.examples import Batch
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.layers import Encoded
from pbdmt.networks.stored import Model

T = TypeVar("T")


class Loss(NamedTuple):
    total: Tensor
    """Summed over the batch, with any weight applied."""
    tokens: int
    """The tokens in that sum. An update divides all its losses by the main objective's."""
    counts: Mapping[str, int] = {}
    """Events that the user should hear of. The model's metrics sum them."""


class TrainingProgress(NamedTuple):
    """How far training has come. It follows from the resume state, so objectives keep none."""

    done: float = 0.0
    """The share of this model's updates."""
    dev: Mapping[str, float] = {}
    """The latest validation's figures."""


@dataclass(frozen=True)
class Forward:
    """A model's pass over a batch. Each part is computed once, when an objective first asks."""

    model: Model
    batch: Batch
    progress: TrainingProgress = field(default_factory=TrainingProgress)
    _answers: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def translator(self) -> EncoderDecoder:
        return self.model.translator

    @cached_property
    def encoder(self) -> Encoded:
        return self.translator.encode(self.batch.source)

    @cached_property
    def decoder(self) -> Encoded:
        return self.translator.decode(self.batch.target, self.encoder)

    def ask(self, teacher: Callable[[Batch], T]) -> T:
        """One pass of a teacher serves all the losses that name it."""
        if teacher not in self._answers:
            self._answers[teacher] = teacher(self.batch)
        answer: T = self._answers[teacher]
        return answer


LossFunction = Callable[[Forward], Loss]
