"""The PBD losses L_e and L_d (section 2.2 of the paper), and their control without a teacher."""

import torch.nn.functional as F
from torch import Tensor

from pbdmt.networks.packing import select
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import cross_entropy, soft_cross_entropy
from pbdmt.objectives.teacher_input import TeachingRules
from pbdmt.objectives.teachers import Partial, Teacher, Teachers
from pbdmt.study.objectives.pbd import BidirectionalDistillation, RealTokens


def load_teacher(settings: BidirectionalDistillation, teachers: Teachers) -> Teacher:
    reading = TeachingRules(settings.alone, settings.monolingual, settings.switched_words)
    return teachers.language_model(settings.teacher, settings.mask_ratio, reading)


def middle_states(
    settings: BidirectionalDistillation | RealTokens, forward: Forward
) -> tuple[Tensor, Tensor]:
    """H^l [N, D], and E [V, D]. E is the student's own matrix, so there is no new parameter."""
    if settings.stack == "encoder":
        layers = forward.encoder.layers
        e = forward.translator.embedding("source")
    else:
        layers = forward.decoder.layers
        e = forward.translator.embedding("target")
    h = layers[settings.layer - 1 if settings.layer > 0 else settings.layer]
    if settings.normalise:
        h = F.layer_norm(h, h.shape[-1:])
    return h, e


def pbd_loss(settings: BidirectionalDistillation, teacher: Teacher, forward: Forward) -> Loss:
    p_source, p_target = forward.ask(teacher)  # P_Omega(. | X, Y) at each x_t and each y_t
    # Decoder row t has seen y_<t and predicts y_t, so it meets the teacher's row for y_t.
    p_omega = p_source if settings.stack == "encoder" else p_target
    h, e = middle_states(settings, forward)
    if isinstance(p_omega, Partial):  # only some of the tokens are taught
        h = select(h, p_omega.chosen)
        p_omega = p_omega.q
    if settings.temperature != 1:
        p_omega = p_omega.at_temperature(settings.temperature)
    total = soft_cross_entropy(h, e, p_omega)  # equations 8 and 9, or 10 and 11
    return Loss(settings.weight * total, len(h))


def real_tokens_loss(settings: RealTokens, forward: Forward) -> Loss:
    h, e = middle_states(settings, forward)
    side = forward.batch.source if settings.stack == "encoder" else forward.batch.target
    return Loss(settings.weight * cross_entropy(h, e, side.tokens), len(h))
