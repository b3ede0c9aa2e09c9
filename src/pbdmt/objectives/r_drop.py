"""R-Drop (Liang et al. 2021): two passes with different dropout must agree."""

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import chunk_rows
from pbdmt.objectives.translation import plain_loss
from pbdmt.study.objectives import RDrop


def _both_divergences(first: Tensor, second: Tensor, e: Tensor) -> Tensor:
    """KL(p || q) + KL(q || p) = sum_w (p - q)(log p - log q). The normalisers cancel."""
    z, z_again = (h @ e.T for h in (first, second))
    z, z_again = (
        logits.to(torch.promote_types(logits.dtype, torch.float32)) for logits in (z, z_again)
    )
    return ((z.softmax(1) - z_again.softmax(1)) * (z - z_again)).sum()


def r_drop_loss(settings: RDrop, forward: Forward) -> Loss:
    """Half of their NLL_1 + NLL_2 + alpha / 2 (KL + KL), so that it compares with one pass."""
    if not forward.translator.training:
        return plain_loss(forward)
    passes, e = (
        (forward, Forward(forward.model, forward.batch)),
        forward.translator.embedding("output"),
    )
    first, second = (plain_loss(own, settings.label_smoothing) for own in passes)
    chunks = zip(*(own.decoder.output.split(chunk_rows(e)) for own in passes), strict=True)
    divergences = sum(checkpoint(_both_divergences, *h, e, use_reentrant=False) for h in chunks)
    return Loss((first.total + second.total + settings.alpha / 2 * divergences) / 2, first.tokens)
