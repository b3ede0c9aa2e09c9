"""The translation loss L_ce."""

from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.study.objectives.translation import CrossEntropy


def plain_loss(forward: Forward, smoothing: float = 0.0) -> Loss:
    """-sum_t log p(y_t | y_<t, X)."""
    h = forward.decoder.output  # [N, D]
    e = forward.translator.embedding("output")  # [V, D]
    y = forward.batch.target.tokens  # [N]
    return Loss(cross_entropy(h, e, y, smoothing), len(y))


def translation_loss(settings: CrossEntropy, forward: Forward) -> Loss:
    """Validation reports it unsmoothed, so that it compares across all left-to-right models."""
    return plain_loss(forward, settings.label_smoothing if forward.translator.training else 0.0)
