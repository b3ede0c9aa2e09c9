"""The settings of mRASP2's contrastive loss."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import NonNegativeFloat, PositiveFloat

from pbdmt.errors import PbdmtError
from pbdmt.study.objectives.base import IN_READING_ORDER, LEARNING_PASSES, Objective

if TYPE_CHECKING:
    from pbdmt.study.specs.costs import FlopsPerToken
    from pbdmt.study.student import Student


class Contrastive(Objective):
    """mRASP2's loss, which draws a sentence and its translation together in the encoder."""

    runs = "pbdmt.objectives.contrastive:contrastive_loss"
    further_for = IN_READING_ORDER

    kind: Literal["contrastive"] = "contrastive"
    temperature: PositiveFloat = 0.1
    """The divisor of the cosines."""
    weight: NonNegativeFloat = 1.0
    """The factor on the loss per sentence, beside the translation loss per token."""

    def check(self, student: Student) -> None:
        model = student.model
        has_one_vocabulary = len(set(model.vocabularies.values())) == 1
        if not (has_one_vocabulary and model.network.share_embeddings):
            raise PbdmtError("the encoder reads targets too, so embeddings must be shared.")

    def flops(self, per_token: FlopsPerToken) -> float:
        return LEARNING_PASSES * per_token.encoder  # the encoder reads the target too
