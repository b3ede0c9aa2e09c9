"""The translation loss L_ce."""

from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.study.objectives import CrossEntropy


def plain_loss(forward: Forward, smoothing: float = 0.0) -> Loss:
    """Validation reports it unsmoothed, which compares across all left-to-right models."""
    tokens, embedding = forward.batch.target.tokens, forward.translator.embedding("output")
    return Loss(cross_entropy(forward.decoder.output, embedding, tokens, smoothing), len(tokens))


def translation_loss(settings: CrossEntropy, forward: Forward) -> Loss:
    return plain_loss(forward, settings.label_smoothing if forward.translator.training else 0.0)
