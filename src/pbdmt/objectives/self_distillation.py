"""Self-distilled masked language pretraining (section 2.1.3 of the paper)."""

import torch
from torch import Tensor

from pbdmt.networks.masked_lm import MaskedLM, Text
from pbdmt.networks.packing import select
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import Softmax, cross_entropy, soft_cross_entropy
from pbdmt.study.objectives.language_models import SelfDistilledMasking


def choose_targets(eligible: Tensor, ratio: float) -> Tensor:
    """A random share of the eligible positions. End marks count, since PBD distils them too."""
    count = int(eligible.sum())
    return eligible.masked_scatter(eligible, torch.randperm(count) < max(1, round(ratio * count)))


def pretraining_loss(lm: MaskedLM, text: Text, is_target: Tensor, weight: float) -> Tensor:
    h_theta, h_omega = lm.masked_pass(text, is_target)  # [M, D] each
    # Equations 1 and 2: the masks reconstruct the real tokens.
    l_theta = cross_entropy(h_theta, lm.embedding, select(text.tokens, is_target))
    # Equations 4 and 5: the real tokens learn what their masks predict. P_Theta is a constant.
    l_omega = soft_cross_entropy(h_omega, lm.embedding, Softmax(h_theta, lm.embedding))
    return weight * l_omega + l_theta  # equation 7


def self_distillation_loss(settings: SelfDistilledMasking, forward: Forward) -> Loss:
    lm = forward.model.network
    assert isinstance(lm, MaskedLM)
    text = forward.batch.as_text(forward.model.config.languages)
    is_target = choose_targets(forward.batch.unswitched(), settings.mask_ratio)
    total = pretraining_loss(lm, text, is_target, settings.self_distillation_weight)
    return Loss(total, int(is_target.sum()))
