"""The translation loss L_ce."""

from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.study.specs import CrossEntropy


def translation_loss(settings: CrossEntropy, forward: Forward) -> Loss:
    network, tokens = forward.translator, forward.batch.target.tokens
    # Validation reports the plain log-loss, which compares across amounts of smoothing.
    smoothing = settings.label_smoothing if network.training else 0.0
    total = cross_entropy(forward.decoder.output, network.embedding("output"), tokens, smoothing)
    return Loss(total, len(tokens))
