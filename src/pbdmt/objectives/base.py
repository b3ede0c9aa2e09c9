"""What an objective is: a function from a batch's forward pass to a loss."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from torch import Tensor

from pbdmt.batching.examples import Batch
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.networks.layers import Encoded
from pbdmt.networks.stored import Model


class Loss(NamedTuple):
    total: Tensor
    """Summed over the batch, with any weight applied."""
    tokens: int
    """The tokens in that sum. An update divides all its losses by the main objective's."""


@dataclass(frozen=True)
class Forward:
    """A model's pass over a batch. Each part is computed once, when an objective first asks."""

    model: Model
    batch: Batch

    @property
    def translator(self) -> EncoderDecoder:
        assert isinstance(self.model.network, EncoderDecoder)
        return self.model.network

    @cached_property
    def encoder(self) -> Encoded:
        return self.translator.encode(self.batch.source)

    @cached_property
    def decoder(self) -> Encoded:
        return self.translator.decode(self.batch.target, self.encoder)


LossFunction = Callable[[Forward], Loss]
