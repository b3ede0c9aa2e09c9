"""mRASP2's contrastive loss (Pan et al. 2021)."""

import torch
import torch.nn.functional as F

from pbdmt.hardware import without_autocast
from pbdmt.objectives.base import Forward, Loss
from pbdmt.study.objectives import Contrastive


def contrastive_loss(settings: Contrastive, forward: Forward) -> Loss:
    target = forward.batch.target
    # The encoder reads the targets too. A sentence is the mean of its states. [B, D]
    u, v = (
        F.normalize(side.layout.means(side.output))
        for side in (forward.encoder, forward.translator.encode(target))
    )
    with without_autocast(u.device):  # the temperature magnifies any rounding
        similarities = u @ v.T / settings.temperature
    # Each source must pick its own target among the micro-batch's, but not the reverse.
    per_sentence = F.cross_entropy(similarities, torch.arange(len(u), device=u.device))
    tokens = len(target.tokens)
    return Loss(settings.weight * per_sentence * tokens, tokens)
