"""Multilingual translation with bilingual teachers (Tan et al. 2019)."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

import torch

from pbdmt.networks.stored import Model
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import Sparse, logit_chunks, mean_logits, soft_cross_entropy
from pbdmt.objectives.translation import plain_loss
from pbdmt.study.objectives import MultiDistillation


class BilingualTeacher(NamedTuple):
    model: Model
    bleu: float
    """On its development set."""


def _teaching(
    settings: MultiDistillation, teacher: BilingualTeacher, student: float | None
) -> bool:
    return settings.margin is None or student is None or student < teacher.bleu + settings.margin


def multi_distillation_loss(
    settings: MultiDistillation, teachers: Mapping[str, BilingualTeacher], forward: Forward
) -> Loss:
    """q = (1 - a) * the smoothed real token + a * the teacher's top K, renormalised."""
    if not forward.translator.training:
        return plain_loss(forward)
    batch, h, e = forward.batch, forward.decoder.output, forward.translator.embedding("output")
    k = min(settings.entries, len(e))
    a, ids, top = (
        e.new_zeros(len(h), 1),
        batch.target.tokens.new_zeros(len(h), k),
        e.new_zeros(len(h), k),
    )
    sentence = row = 0
    for languages, run in groupby(batch.languages):
        direction, count = "-".join(languages), len(list(run))
        x, y = (side.part(sentence, sentence + count) for side in (batch.source, batch.target))
        rows, teacher = slice(row, row + len(y.tokens)), teachers.get(direction)
        if teacher and _teaching(settings, teacher, forward.progress.dev.get(f"bleu.{direction}")):
            with torch.no_grad():
                network = teacher.model.translator
                states = network.decode(y, network.encode(x)).output
                best = [z.topk(k) for z in logit_chunks(states, network.embedding("output"))]
            ids[rows] = torch.cat([found.indices for found in best])
            top[rows] = torch.cat([found.values for found in best]).softmax(1)
            a[rows] = settings.weight
        sentence, row = sentence + count, rows.stop
    s = settings.label_smoothing
    q = Sparse(
        torch.cat([batch.target.tokens[:, None], ids], 1),
        torch.cat([(1 - a) * (1 - s), a * top], 1),
    )
    return Loss(soft_cross_entropy(h, e, q) - s * mean_logits((1 - a) * h, e), len(h))
