"""The translation loss L_ce, plain and with R-Drop (Liang et al. 2021)."""

from functools import partial

import torch
from torch import Tensor

from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.study.objectives.translation import CrossEntropy, RDrop


def plain_loss(forward: Forward, smoothing: float = 0.0) -> Loss:
    """-sum_t log p(y_t | y_<t, X)."""
    h = forward.decoder.output  # [N, D]
    e = forward.translator.embedding("output")  # [V, D]
    y = forward.batch.target.tokens  # [N]
    return Loss(cross_entropy(h, e, y, smoothing), len(y))


def translation_loss(settings: CrossEntropy, forward: Forward) -> Loss:
    """Validation reports it unsmoothed, so that it compares across all left-to-right models."""
    return plain_loss(forward, settings.label_smoothing if forward.translator.training else 0.0)


def divergences(weight: float, z: Tensor, p: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's part of the two divergences, and their gradient, times `weight`.

    Rows 2t and 2t + 1 are the two passes at token t. With d = z - z', the normalisers cancel:

        KL(p || p') + KL(p' || p) = p . d + p' . d'
        its gradient by z         = p (d - p . d) + p - p'
    """
    z = z.unflatten(0, (-1, 2))  # [n / 2, 2, V]
    p = p.unflatten(0, (-1, 2))
    d = z - z.flip(1)
    weighted = d.mul_(p)  # p d
    mean_d = weighted.sum(2, keepdim=True)  # p . d, [n / 2, 2, 1]
    gradient = weighted.addcmul_(p, mean_d, value=-1).add_(p - p.flip(1))
    return weight * mean_d.flatten(), gradient.mul_(weight).flatten(0, 1)


def r_drop_loss(settings: RDrop, forward: Forward) -> Loss:
    """Half of their NLL_1 + NLL_2 + alpha / 2 (KL + KL), so that it compares with one pass."""
    if not forward.translator.training:
        return plain_loss(forward)
    again = Forward(forward.model, forward.batch)
    y = forward.batch.target.tokens  # [N]
    h = torch.stack([forward.decoder.output, again.decoder.output], dim=1).flatten(0, 1)  # [2N, D]
    e = forward.translator.embedding("output")  # [V, D]
    penalty = partial(divergences, settings.alpha / 2)
    total = cross_entropy(h, e, y.repeat_interleave(2), settings.label_smoothing, penalty)
    return Loss(total / 2, len(y))
