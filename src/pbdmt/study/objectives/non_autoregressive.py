"""The settings of the losses of Mask-Predict and of CTC."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import NonNegativeFloat

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Share
from pbdmt.study.objectives.base import LEARNING_PASSES, Architecture, Objective

if TYPE_CHECKING:
    from pbdmt.study.specs.costs import FlopsPerToken
    from pbdmt.study.student import Student


class ConditionalMasking(Objective):
    """A masked decoder's loss: fill in from one to all of the target's tokens."""

    runs = "pbdmt.objectives.conditional_masking:conditional_masking_loss"
    main_for = (Architecture.MASK_PREDICT,)
    further_for = (Architecture.TWO_DECODERS,)

    kind: Literal["conditional_masking"] = "conditional_masking"
    label_smoothing: Share = 0.1
    """The share of the target spread evenly over the vocabulary."""
    weight: NonNegativeFloat = 1.0
    """Beside another main loss, the factor on this one's mean per token."""

    def check(self, student: Student) -> None:
        model = student.model
        predicts_length = any(objective.kind == "length" for objective in model.objectives.values())
        if model.architecture is Architecture.MASK_PREDICT and not predicts_length:
            raise PbdmtError(
                "a masked decoder cannot translate without an objective of kind length."
            )

    def flops(self, per_token: FlopsPerToken) -> float:
        masked_share = 0.5  # on average
        return LEARNING_PASSES * (per_token.masked_decoder + masked_share * per_token.output)


class LengthPrediction(Objective):
    """Mask-Predict's loss on the target's length."""

    runs = "pbdmt.objectives.conditional_masking:length_loss"
    further_for = (Architecture.MASK_PREDICT,)

    kind: Literal["length"] = "length"
    weight: NonNegativeFloat = 1.0
    """The factor on this loss."""

    def flops(self, per_token: FlopsPerToken) -> float:
        return 0  # it is one small product for a whole sentence


class Ctc(Objective):
    """An upsampled decoder's loss, over all ways to spell the target in its slots."""

    runs = "pbdmt.objectives.ctc:ctc_loss"
    main_for = (Architecture.CTC,)

    kind: Literal["ctc"] = "ctc"
    glancing: Share = 0.0
    """GLAT: slots revealed to the decoder, as a share of those that a first pass got wrong."""

    def flops(self, per_token: FlopsPerToken) -> float:
        per_slot = LEARNING_PASSES * per_token.output
        if self.glancing:
            per_slot += per_token.decoder + per_token.output  # the first pass
        return per_token.slots * per_slot
