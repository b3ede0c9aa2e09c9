"""mRASP2's contrastive loss (Pan et al. 2021)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pbdmt.hardware import without_autocast
from pbdmt.networks.layers import Encoded
from pbdmt.objectives.base import Forward, Loss
from pbdmt.study.objectives.contrastive import Contrastive


def _sentence_vectors(encoded: Encoded) -> Tensor:
    """The mean of each sentence's states, at length 1. [B, D]"""
    return F.normalize(encoded.layout.means(encoded.output))


def contrastive_loss(settings: Contrastive, forward: Forward) -> Loss:
    target = forward.batch.target
    u = _sentence_vectors(forward.encoder)
    v = _sentence_vectors(forward.translator.encode(target))  # the encoder reads the targets too
    with without_autocast(u.device):  # the temperature magnifies any rounding
        similarities = u @ v.T / settings.temperature  # [B, B]
    # Each source must pick its own target among the micro-batch's, but not the reverse.
    per_sentence = F.cross_entropy(similarities, torch.arange(len(u), device=u.device))
    tokens = len(target.tokens)  # the update will be divided by them
    return Loss(settings.weight * per_sentence * tokens, tokens)
