"""The settings of the loss that goes with a pretraining noise."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pbdmt.errors import PbdmtError
from pbdmt.study.base import Share
from pbdmt.study.objectives.base import LEARNING_PASSES, Architecture, Objective

if TYPE_CHECKING:
    from pbdmt.study.specs.costs import FlopsPerToken
    from pbdmt.study.student import Student

SCORED_SOURCE_SHARE = 0.2
"""About how much of the source CeMAT masks, for the estimate of FLOPs."""


class Reconstruction(Objective):
    """The loss on what a dataset's noise hid, for CeMAT, mBART, MASS and CSP."""

    runs = "pbdmt.objectives.reconstruction:reconstruction_loss"
    main_for = (Architecture.DENOISER,)

    kind: Literal["reconstruction"] = "reconstruction"
    encoder_weight: Share = 0.0
    """The share of the encoder's loss on masked source tokens. The rest is the decoder's."""
    label_smoothing: Share = 0.0
    """The share of the target spread evenly over the vocabulary."""

    def check(self, student: Student) -> None:
        model = student.model
        network = model.network
        for data in model.data + model.dev:
            noise = data.noise
            if noise is None:
                raise PbdmtError("every dataset needs a noise, the development sets too.")
            if network.decoder_input not in noise.decoder_inputs or network.right_to_left:
                suitable = " or ".join(noise.decoder_inputs)
                raise PbdmtError(
                    f"{noise.kind} needs network.decoder_input: {suitable}, and no right_to_left."
                )
        if self.encoder_weight and not network.encoder_head:
            raise PbdmtError("encoder_weight needs network.encoder_head.")

    def flops(self, per_token: FlopsPerToken) -> float:
        scored = min(data.noise.scored_share for data in per_token.model.data if data.noise)
        if self.encoder_weight:
            scored += SCORED_SOURCE_SHARE
        return LEARNING_PASSES * per_token.output * scored
