"""An objective from a study's own Python file. What it is given is public: docs/extending.md."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from pbdmt.errors import PbdmtError
from pbdmt.networks.layers import Encoded
from pbdmt.networks.packing import Packed, select
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.output_loss import Softmax, Sparse, cross_entropy, soft_cross_entropy
from pbdmt.objectives.pbd import load_teacher
from pbdmt.objectives.teachers import Distributions, Partial, Teacher, Teachers
from pbdmt.study.objectives.own import OwnObjective
from pbdmt.study.settings.own_code import run_code, running_code_of


@dataclass(frozen=True)
class Teaching:
    """A teacher's distributions at a stack's N tokens."""

    taught: Tensor  # [N], on the CPU
    q: Softmax | Sparse  # a row for each token that is taught
    entries: int  # V

    def probabilities(self) -> Tensor:
        """Return them in full, [N, V]. A token that is not taught has zeros."""
        q = self.q
        if isinstance(q, Softmax):
            rows = (q.states @ q.embedding.detach().T).float().softmax(1)
        else:
            rows = q.weights.new_zeros(len(q.ids), self.entries).scatter_add_(1, q.ids, q.weights)
        return rows.new_zeros(len(self.taught), self.entries).index_put_((self.taught,), rows)

    def only(self, chosen: Tensor) -> "Teaching":
        """Teach at just these tokens, which is a mask [N]."""
        chosen = chosen.cpu()
        q, kept = self.q, chosen[self.taught]
        if isinstance(q, Softmax):
            q = Softmax(select(q.states, kept), q.embedding)
        else:
            q = Sparse(select(q.ids, kept), select(q.weights, kept))
        return Teaching(self.taught & chosen, q, self.entries)


@dataclass(frozen=True)
class Stack:
    """The encoder's or the decoder's part of a batch: N tokens, with no padding."""

    tokens: Tensor  # [N]
    sentences: Tensor  # [N]
    layers: list[Tensor]  # each [N, D]
    output: Tensor  # [N, D]
    embedding: Tensor  # [V, D]
    teacher: Teaching | None
    progress: float

    def cross_entropy(self, states: Tensor, target: Teaching | Tensor) -> Tensor:
        """Sum the loss of softmax(states embedding') against a teacher, or against ids [N]."""
        if target is None:
            raise PbdmtError("there is no teacher. Name one beside the objective's `file`.")
        if isinstance(target, Tensor):
            return cross_entropy(states, self.embedding, target)
        return soft_cross_entropy(select(states, target.taught), self.embedding, target.q)


_Loaded = tuple[Callable[..., object], Teacher | None]


def load_function(settings: OwnObjective, teachers: Teachers) -> _Loaded:
    function = run_code(settings.file, settings.imports.values(), settings.function)
    return function, load_teacher(settings.teaching, teachers) if settings.teaching else None


def own_loss(settings: OwnObjective, loaded: _Loaded, forward: Forward) -> Loss:
    function, teacher = loaded

    def stack(side: Packed, states: Encoded, role: str, q: Distributions | None) -> Stack:
        embedding = forward.translator.embedding(role)
        teaching = None
        if q is not None:
            every_token = torch.ones(len(side.tokens), dtype=torch.bool)
            q, taught = q if isinstance(q, Partial) else (q, every_token)
            if settings.temperature != 1:
                q = q.at_temperature(settings.temperature)
            teaching = Teaching(taught, q, len(embedding))
        sentences = side.layout.sentences
        progress = forward.progress.done
        return Stack(
            side.tokens, sentences, states.layers, states.output, embedding, teaching, progress
        )

    at_source, at_target = forward.ask(teacher) if teacher else (None, None)
    encoder = stack(forward.batch.source, forward.encoder, "source", at_source)
    decoder = stack(forward.batch.target, forward.decoder, "output", at_target)
    with running_code_of(settings.file):
        total = function(encoder, decoder, **settings.arguments)
    if not isinstance(total, Tensor) or total.ndim:
        raise PbdmtError(
            f"{settings.file.location}: {settings.function} must return a tensor of one number, "
            "the batch's sum."
        )
    return Loss(settings.weight * total.float(), len(decoder.tokens))
