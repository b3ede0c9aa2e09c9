"""The output losses: their memory, and what a sparse teacher costs in accuracy."""

import multiprocessing
from itertools import islice

import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.bench import LM, PBD, Figures, kilobytes, trained
from pbdmt.batching.examples import Batch, Examples
from pbdmt.batching.order import Cursor, shuffled
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import Forward
from pbdmt.objectives.output_loss import Softmax, Sparse, cross_entropy, soft_cross_entropy
from pbdmt.objectives.pbd import pbd_loss
from pbdmt.objectives.teachers import ExactTeacher, Teacher
from pbdmt.study.model_settings import TeacherCache
from pbdmt.study.objectives.pbd import BidirectionalDistillation
from pbdmt.study.specs.models import ModelSpec
from pbdmt.training.teacher_cache import sparsify

TOKENS, ENTRIES, WIDTH, TEACHER_WIDTH = 8192, 64_000, 1024, 768


def _peak(plainly: bool) -> tuple[float, float]:
    """Megabytes of resident memory above the inputs, forward and backward, and the loss."""
    torch.manual_seed(0)
    h, h_e, h_d = (torch.randn(TOKENS, WIDTH, requires_grad=True) for _ in range(3))
    e = torch.randn(ENTRIES, WIDTH).mul_(WIDTH**-0.5).requires_grad_()
    teacher_e = torch.randn(ENTRIES, TEACHER_WIDTH).mul_(TEACHER_WIDTH**-0.5)
    pairs = [(student, torch.randn(TOKENS, TEACHER_WIDTH)) for student in (h_e, h_d)]
    tokens, before = torch.randint(ENTRIES, (TOKENS,)), kilobytes("VmRSS")
    if plainly:
        loss = F.cross_entropy(h @ e.T, tokens, label_smoothing=0.1, reduction="sum")
        for student, teacher in pairs:
            loss = loss + F.cross_entropy(
                student @ e.T, (teacher @ teacher_e.T).softmax(1), reduction="sum"
            )
    else:
        loss = cross_entropy(h, e, tokens, smoothing=0.1)
        for student, teacher in pairs:
            loss = loss + soft_cross_entropy(student, e, Softmax(teacher, teacher_e))
    loss.backward()
    return (kilobytes("VmHWM") - before) / 1024, loss.item() / TOKENS


def loss_memory() -> Figures:
    """In fp32, each in a process of its own. It needs Linux and about 18 GB."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        (plain, plain_loss), (ours, our_loss) = pool.map(_peak, [True, False], chunksize=1)
    return {
        "ratio": plain / ours,
        "megabytes": {"plain": plain, "pbdmt": ours},
        "loss_per_token": {"plain": plain_loss, "pbdmt": our_loss},
    }


def sparse_teacher(batches: int = 8) -> Figures:
    """A trained PBD-MT's two losses and their gradient: each cache against the exact teacher."""
    torch.manual_seed(0)
    project = trained(PBD, LM)
    spec, student = project.plan.specs[PBD], Model.load(project.store[PBD])
    assert isinstance(spec, ModelSpec)
    exact, examples = (
        ExactTeacher(Model.load(project.store[LM])),
        Examples(spec.data, project.store, student),
    )
    losses = [o for o in spec.objectives.values() if isinstance(o, BidirectionalDistillation)]
    order = shuffled(examples, spec.training.batch_tokens, 0, Cursor())
    sample = [examples.batch(numbers) for numbers, _ in islice(order, batches)]

    def measured(teacher: Teacher) -> tuple[float, Tensor]:
        student.network.zero_grad()
        total = 0.0
        for forward in (Forward(student, batch) for batch in sample):
            loss = torch.stack(
                [pbd_loss(settings, teacher, forward).total for settings in losses]
            ).sum()
            loss.backward()
            total += loss.item()
        return total, torch.cat(
            [w.grad.flatten() for w in student.network.parameters() if w.grad is not None]
        )

    def sparse(cache: TeacherCache) -> Teacher:
        def teacher(batch: Batch) -> tuple[Sparse, Sparse]:
            whole = (q for q in exact(batch) if isinstance(q, Softmax))  # pairs are taught in full
            source, target = (sparsify((q.states @ q.embedding.T).softmax(1), cache) for q in whole)
            return source, target

        return teacher

    true_loss, true_gradient = measured(exact)
    figures = {}
    for cache in (TeacherCache(method=m, entries=k) for m in ("top_k", "sample") for k in (8, 64)):
        loss, gradient = measured(sparse(cache))
        figures[f"{cache.method} {cache.entries}"] = {
            "loss_error": loss / true_loss - 1,
            "gradient_error": float((gradient - true_gradient).norm() / true_gradient.norm()),
        }
    return {
        "relative_to_exact": figures,
        "batches": batches,
        "training_budget": project.plan.budget,
    }
