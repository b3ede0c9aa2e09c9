"""An objective from a study's own Python file. What it is given is public: docs/extending.md."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from pbdmt.errors import PbdmtError
from pbdmt.networks.layers import Encoded
from pbdmt.networks.packing import Packed
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.teachers import Teachers
from pbdmt.study.objectives.own import OwnObjective
from pbdmt.study.settings.own_code import run_code, running_code_of


@dataclass(frozen=True)
class Stack:
    """The encoder's or the decoder's part of a batch: N tokens, with no padding."""

    tokens: Tensor  # [N]
    sentences: Tensor  # [N]
    layers: list[Tensor]  # each [N, D]
    output: Tensor  # [N, D]
    embedding: Tensor  # [V, D]


def _stack(side: Packed, states: Encoded, embedding: Tensor) -> Stack:
    return Stack(side.tokens, side.layout.sentences, states.layers, states.output, embedding)


def load_function(settings: OwnObjective, _: Teachers) -> Callable[..., object]:
    return run_code(settings.file, settings.imports.values(), settings.function)


def own_loss(settings: OwnObjective, function: Callable[..., object], forward: Forward) -> Loss:
    network = forward.translator
    encoder = _stack(forward.batch.source, forward.encoder, network.embedding("source"))
    decoder = _stack(forward.batch.target, forward.decoder, network.embedding("output"))
    with running_code_of(settings.file):
        total = function(encoder, decoder, **settings.arguments)
    if not isinstance(total, Tensor) or total.ndim:
        raise PbdmtError(
            f"{settings.file.location}: {settings.function} must return a tensor of one number, "
            "the batch's sum."
        )
    return Loss(settings.weight * total.float(), len(decoder.tokens))
