"""The losses of a conditional masked LM (Ghazvininejad et al. 2019): its tokens, and its length."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.corpus.vocabulary import MASK
from pbdmt.hardware import send
from pbdmt.networks.packing import Layout, Packed, select
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy
from pbdmt.study.objectives import ConditionalMasking, LengthPrediction


def choose_masks(words: Tensor, layout: Layout) -> Tensor:
    """In a sentence of n words, k of them, with k uniform in 1..n. [N]"""
    eligible = layout.grid(words)  # [B, T]
    counts = 1 + (torch.rand(len(eligible)) * eligible.sum(1)).long()
    draws = torch.rand(eligible.shape).masked_fill(~eligible, 2)
    return layout.rows(draws.argsort(1).argsort(1) < counts[:, None]) & words


def conditional_masking_loss(settings: ConditionalMasking, forward: Forward) -> Loss:
    network, y = forward.translator, forward.batch.target
    masked = choose_masks(forward.model.words(y), y.layout.on_host)
    mask = forward.model.target.special(MASK)
    partial = Packed(y.tokens.masked_fill(send(masked, y.tokens.device), mask), y.layout)
    h = select(network.fill(partial, forward.encoder).output, masked)
    smoothing = settings.label_smoothing if network.training else 0.0
    total = cross_entropy(h, network.embedding("output"), select(y.tokens, masked), smoothing)
    # Beside a left-to-right decoder, the update is divided by all target tokens, not the masked.
    tokens = len(h) if network.network.decoder_input == "masked" else len(y.tokens)
    return Loss(settings.weight * total * tokens / max(1, len(h)), tokens)


def length_loss(settings: LengthPrediction, forward: Forward) -> Loss:
    logits, lengths = forward.translator.lengths(forward.encoder)  # [B, C]
    real = forward.batch.target.layout.real.sum(1)
    nearest = (real - lengths[:, 0]).clamp(0, logits.shape[1] - 1)
    return Loss(settings.weight * F.cross_entropy(logits, nearest, reduction="sum"), len(real))
