"""The settings of the translation loss, plain and with R-Drop."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import NonNegativeFloat

from pbdmt.study.base import Share
from pbdmt.study.objectives.base import AUTOREGRESSIVE, LEARNING_PASSES, Objective

if TYPE_CHECKING:
    from pbdmt.study.specs.costs import FlopsPerToken


class CrossEntropy(Objective):
    """The translation loss."""

    runs = "pbdmt.objectives.translation:translation_loss"
    main_for = AUTOREGRESSIVE

    kind: Literal["cross_entropy"] = "cross_entropy"
    label_smoothing: Share = 0.1
    """The share of the target spread evenly over the vocabulary."""


class RDrop(Objective):
    """The translation loss of two passes, and the divergence between them (Liang et al. 2021)."""

    runs = "pbdmt.objectives.translation:r_drop_loss"
    main_for = AUTOREGRESSIVE

    kind: Literal["r_drop"] = "r_drop"
    label_smoothing: Share = 0.1
    """The share of the target spread evenly over the vocabulary."""
    alpha: NonNegativeFloat = 5.0
    """The factor on the mean of the two divergences, beside the sum of the two losses."""

    def flops(self, per_token: FlopsPerToken) -> float:
        second_pass = LEARNING_PASSES * (per_token.encoder + per_token.decoder)
        both_losses = 2 * LEARNING_PASSES * per_token.output  # the divergence uses their logits
        return second_pass + both_losses
