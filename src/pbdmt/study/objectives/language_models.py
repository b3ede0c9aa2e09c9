"""The settings of the losses that pretrain a language model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field, NonNegativeFloat

from pbdmt.study.objectives.base import LEARNING_PASSES, Architecture, Objective

if TYPE_CHECKING:
    from pbdmt.study.specs.costs import FlopsPerToken


class SelfDistilledMasking(Objective):
    """The language model's loss, equation 7 of the paper."""

    runs = "pbdmt.objectives.self_distillation:self_distillation_loss"
    main_for = (Architecture.PBD_TEACHER,)

    kind: Literal["self_distilled_masking"] = "self_distilled_masking"
    mask_ratio: float = Field(default=0.2, gt=0, lt=1)
    """The share of positions that get an appended mask."""
    self_distillation_weight: NonNegativeFloat = 0.5
    """The paper's lambda."""

    def flops(self, per_token: FlopsPerToken) -> float:
        stack = LEARNING_PASSES * per_token.encoder * (1 + self.mask_ratio)  # masks are appended
        # Both heads learn, and the first one's logits are made again as the second one's target.
        heads = (2 * LEARNING_PASSES + 1) * per_token.output * self.mask_ratio
        return 2 * (stack + heads)  # it reads the source token and the target token alike


class Masking(Objective):
    """BERT's loss. Of the chosen tokens, 80% become a mask, 10% a random token, and 10% stay."""

    runs = "pbdmt.objectives.masking:masking_loss"
    main_for = (Architecture.BERT,)

    kind: Literal["masking"] = "masking"
    mask_ratio: float = Field(default=0.15, gt=0, lt=1)
    """The share of tokens that are chosen."""

    def flops(self, per_token: FlopsPerToken) -> float:
        forward = per_token.encoder + per_token.output * self.mask_ratio
        return 2 * LEARNING_PASSES * forward  # it reads the source token and the target token alike
