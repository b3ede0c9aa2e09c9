"""A control for PBD: its middle-layer losses with the real token as the target, and no teacher."""

from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.objectives.pbd import middle_states
from pbdmt.study.objectives.pbd import RealTokens


def real_tokens_loss(settings: RealTokens, forward: Forward) -> Loss:
    h, e = middle_states(settings, forward)
    side = forward.batch.source if settings.stack == "encoder" else forward.batch.target
    return Loss(settings.weight * cross_entropy(h, e, side.tokens), len(h))
