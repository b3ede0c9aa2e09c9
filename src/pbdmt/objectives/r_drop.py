"""R-Drop (Liang et al. 2021): two passes with different dropout must agree."""

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.loss_kernels import chunk_rows
from pbdmt.objectives.translation import plain_loss
from pbdmt.study.objectives.translation import RDrop


def _logits(h: Tensor, e: Tensor) -> Tensor:
    """H E', in at least fp32. [N, V]"""
    z = h @ e.T
    return z.to(torch.promote_types(z.dtype, torch.float32))


def _both_divergences(h_1: Tensor, h_2: Tensor, e: Tensor) -> Tensor:
    """KL(p || q) + KL(q || p) = sum_w (p - q)(log p - log q). The normalisers cancel."""
    z_1 = _logits(h_1, e)
    z_2 = _logits(h_2, e)
    return ((z_1.softmax(1) - z_2.softmax(1)) * (z_1 - z_2)).sum()


def r_drop_loss(settings: RDrop, forward: Forward) -> Loss:
    """Half of their NLL_1 + NLL_2 + alpha / 2 (KL + KL), so that it compares with one pass."""
    if not forward.translator.training:
        return plain_loss(forward)
    again = Forward(forward.model, forward.batch)
    nll_1 = plain_loss(forward, settings.label_smoothing)
    nll_2 = plain_loss(again, settings.label_smoothing)

    # The logits are made a chunk of rows at a time, and made again in the backward pass.
    e = forward.translator.embedding("output")
    rows = chunk_rows(e)
    chunks = zip(forward.decoder.output.split(rows), again.decoder.output.split(rows), strict=True)
    divergences = sum(
        checkpoint(_both_divergences, h_1, h_2, e, use_reentrant=False) for h_1, h_2 in chunks
    )
    total = nll_1.total + nll_2.total + settings.alpha / 2 * divergences
    return Loss(total / 2, nll_1.tokens)
