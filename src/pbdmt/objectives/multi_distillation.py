"""Multilingual translation with bilingual teachers (Tan et al. 2019)."""

import math
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

import torch

from pbdmt.files.versioned import read_json
from pbdmt.networks.packing import Packed
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import Sparse, logit_chunks, mean_logits, soft_cross_entropy
from pbdmt.objectives.teachers import Teachers
from pbdmt.objectives.translation import plain_loss
from pbdmt.study.objectives.distillation import MultiDistillation


class BilingualTeacher(NamedTuple):
    model: Model
    bleu: float
    """Its BLEU on its development set."""


def load_teachers(settings: MultiDistillation, teachers: Teachers) -> dict[str, BilingualTeacher]:
    by_direction = {}
    for direction, name in settings.teachers.items():
        dev = read_json(teachers.inputs[name] / "metrics.json")["dev"]
        by_direction[direction] = BilingualTeacher(teachers.model(name), dev.get("bleu", math.inf))
    return by_direction


def _is_overtaken(
    teacher: BilingualTeacher, student_bleu: float | None, margin: float | None
) -> bool:
    if margin is None or student_bleu is None:
        return False
    return student_bleu >= teacher.bleu + margin


@torch.no_grad()
def _top_k(teacher: Model, x: Packed, y: Packed, k: int) -> Sparse:
    """The teacher's k likeliest tokens at each y_t, renormalised."""
    network = teacher.translator
    states = network.decode(y, network.encode(x)).output
    chunks = [z.topk(k) for z in logit_chunks(states, network.embedding("output"))]
    ids = torch.cat([best.indices for best in chunks])
    return Sparse(ids, torch.cat([best.values for best in chunks]).softmax(1))


def multi_distillation_loss(
    settings: MultiDistillation, teachers: Mapping[str, BilingualTeacher], forward: Forward
) -> Loss:
    """The target is q = (1 - a) * the smoothed real token + a * the teacher's top K."""
    if not forward.translator.training:
        return plain_loss(forward)
    batch = forward.batch
    h = forward.decoder.output  # [N, D]
    e = forward.translator.embedding("output")  # [V, D]
    k = min(settings.entries, len(e))
    a = e.new_zeros(len(h), 1)  # it stays 0 for a direction that no teacher teaches
    top_ids = batch.target.tokens.new_zeros(len(h), k)
    top_weights = e.new_zeros(len(h), k)

    # A batch's sentences of one direction lie together.
    first_sentence = 0
    first_row = 0
    for languages, run in groupby(batch.languages):
        direction = "-".join(languages)
        end_sentence = first_sentence + len(list(run))
        x = batch.source.part(first_sentence, end_sentence)
        y = batch.target.part(first_sentence, end_sentence)
        rows = slice(first_row, first_row + len(y.tokens))
        teacher = teachers.get(direction)
        student_bleu = forward.progress.dev.get(f"bleu.{direction}")
        if teacher and not _is_overtaken(teacher, student_bleu, settings.margin):
            top = _top_k(teacher.model, x, y, k)
            top_ids[rows] = top.ids
            top_weights[rows] = top.weights
            a[rows] = settings.weight
        first_sentence = end_sentence
        first_row = rows.stop

    smoothing = settings.label_smoothing
    q = Sparse(
        ids=torch.cat([batch.target.tokens[:, None], top_ids], 1),  # [N, 1 + K]
        weights=torch.cat([(1 - a) * (1 - smoothing), a * top_weights], 1),
    )
    uniform_part = smoothing * mean_logits((1 - a) * h, e)
    return Loss(soft_cross_entropy(h, e, q) - uniform_part, len(h))
