"""CBBGCA's second stage (Zhou et al. 2022): a masked decoder teaches the unsure tokens."""

import torch
from torch import Tensor

from pbdmt.corpus.subwords.vocabulary import MASK
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import Softmax, cross_entropy, logit_chunks, soft_cross_entropy
from pbdmt.objectives.teachers import Teachers
from pbdmt.objectives.translation import plain_loss
from pbdmt.study.objectives.distillation import ConfidenceDistillation


def load_teacher(settings: ConfidenceDistillation, teachers: Teachers) -> Model:
    return teachers.model(settings.teacher)


@torch.no_grad()
def _confidence(h: Tensor, e: Tensor, tokens: Tensor) -> Tensor:
    """The student's p(y_t | y_<t, X). [N]"""
    log_normaliser = torch.cat([z.logsumexp(1) for z in logit_chunks(h, e)])
    return ((h * e[tokens]).sum(1) - log_normaliser).exp()


@torch.no_grad()
def _filled_in(teacher: Model, x: Packed, y: Packed, unsure: Tensor) -> Softmax:
    """The masked decoder's distributions at the unsure tokens, given all the others."""
    network = teacher.translator
    masked = Packed(y.tokens.masked_fill(unsure, teacher.target.special(MASK)), y.layout)
    states = network.fill(masked, network.encode(x)).output  # [N, D]
    return Softmax(states[unsure], network.embedding("output").detach())


def confidence_distillation_loss(
    settings: ConfidenceDistillation, teacher: Model, forward: Forward
) -> Loss:
    if not forward.translator.training:
        return plain_loss(forward)
    y = forward.batch.target
    h = forward.decoder.output  # [N, D]
    e = forward.translator.embedding("output")  # [V, D]
    is_word = forward.model.words(y).to(h.device)  # the teacher never filled in tags and end marks
    unsure = is_word & (_confidence(h, e, y.tokens) <= settings.threshold)  # [N]
    q = _filled_in(teacher, forward.batch.source, y, unsure)

    alpha = 1 - forward.progress.done  # the teacher's weight falls from 1 to 0
    smoothing = settings.label_smoothing
    l_teacher = soft_cross_entropy(h[unsure], e, q)  # KL(q || p), but for a constant
    l_unsure = cross_entropy(h[unsure], e, y.tokens[unsure], smoothing)
    l_sure = cross_entropy(h[~unsure], e, y.tokens[~unsure], smoothing)
    return Loss(alpha * l_teacher + (1 - alpha) * l_unsure + l_sure, len(h))
