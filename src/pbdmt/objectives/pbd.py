"""The pretrained bidirectional distillation losses L_e and L_d (section 2.2 of the paper)."""

import torch.nn.functional as F

from pbdmt.networks.packing import select
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import soft_cross_entropy
from pbdmt.objectives.teachers import Partial, Teacher
from pbdmt.study.objectives import BidirectionalDistillation


def pbd_loss(settings: BidirectionalDistillation, teacher: Teacher, forward: Forward) -> Loss:
    p_source, p_target = forward.ask(teacher)  # P_Omega(. | X, Y) at each x_t and each y_t
    if settings.stack == "encoder":
        stack, p_omega, role = forward.encoder, p_source, "source"
    else:
        # Decoder row t has seen y_<t and predicts y_t, so it meets the teacher's row for y_t.
        stack, p_omega, role = forward.decoder, p_target, "target"
    h = stack.layers[settings.layer - 1 if settings.layer > 0 else settings.layer]  # H^l [N, D]
    if isinstance(p_omega, Partial):
        h, p_omega = select(h, p_omega.chosen), p_omega.q
    if settings.normalise:
        h = F.layer_norm(h, h.shape[-1:])
    # Equations 8 and 9, or 10 and 11. E is the student's own matrix: there is no new parameter.
    total = soft_cross_entropy(h, forward.translator.embedding(role), p_omega)
    return Loss(settings.weight * total, len(h))
