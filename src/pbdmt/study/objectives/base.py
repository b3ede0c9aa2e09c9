"""What a training objective declares: its loss, the networks it suits, its checks and its cost."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, ClassVar, Self

from pydantic import NonNegativeFloat

from pbdmt.study.base import Versioned

if TYPE_CHECKING:  # a model's spec holds its objectives, so these modules import this one
    from pbdmt.study.specs.costs import FlopsPerToken
    from pbdmt.study.student import Student

LEARNING_PASSES = 3
"""A pass that learns costs as much as three forward passes, since its backward pass takes two."""


class Architecture(Enum):
    """The kinds of network, each in the words of an error message, and with its usual loss."""

    PBD_TEACHER = "without a decoder", "self_distilled_masking"
    BERT = "without a decoder", "masking"
    DENOISER = "that learns from noise", "reconstruction"
    MASK_PREDICT = "with a masked decoder", "conditional_masking"
    CTC = "with an upsampled decoder", "ctc"
    LEFT_TO_RIGHT = "with a decoder", "cross_entropy"
    RIGHT_TO_LEFT = "that writes right_to_left", "cross_entropy"
    TWO_DECODERS = "with a decoder and a masked_decoder", "cross_entropy"

    def __init__(self, description: str, usual_objective: str) -> None:
        self.description = description
        self.usual_objective = usual_objective


FROM_THE_LEFT = (Architecture.LEFT_TO_RIGHT, Architecture.TWO_DECODERS)
AUTOREGRESSIVE = (*FROM_THE_LEFT, Architecture.RIGHT_TO_LEFT)
IN_READING_ORDER = (*FROM_THE_LEFT, Architecture.MASK_PREDICT, Architecture.CTC)
"""The translators whose targets are not reversed, and so line up with what a teacher reads."""


class Objective(Versioned):
    """An objective's settings. A subclass adds the field `kind`, by which a study names it."""

    runs: ClassVar[str]
    """Its loss, as `module:name`. `objectives/assemble.py` says how that is called."""
    loads: ClassVar[str | None] = None
    """A function that runs once before training, for what the loss needs, such as a teacher."""
    main_for: ClassVar[tuple[Architecture, ...]] = ()
    """The networks whose first objective it may be."""
    further_for: ClassVar[tuple[Architecture, ...]] = ()
    """The networks that may have it only beside their first objective."""

    if TYPE_CHECKING:
        kind: str
    schedule: tuple[NonNegativeFloat, ...] = ()
    """Factors on this loss at evenly spaced points of training, joined by straight lines. `[1, 0]`
    fades it out."""

    def check(self, student: Student) -> None:
        """Raise a `PbdmtError` if these settings do not fit the model. No job has started yet."""

    def completed(self, student: Student) -> Self:
        """These settings, with the fields that planning fills in."""
        return self

    def flops(self, per_token: FlopsPerToken) -> float:
        """What it adds to a translator's own pass, for one source and one target token.

        Most objectives add one softmax over the vocabulary.
        """
        return LEARNING_PASSES * per_token.output
