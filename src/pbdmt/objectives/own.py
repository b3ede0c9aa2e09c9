"""An objective from a study's own Python file. What it is given is public: docs/extending.md."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from torch import Tensor

from pbdmt.errors import PbdmtError
from pbdmt.files import sha256
from pbdmt.networks.layers import Encoded
from pbdmt.networks.packing import Packed
from pbdmt.objectives.base import Forward, Loss, LossFunction
from pbdmt.study.objectives import OwnObjective


@dataclass(frozen=True)
class Stack:
    """The encoder's or the decoder's part of a batch: N tokens, with no padding."""

    tokens: Tensor  # [N]
    sentences: Tensor  # [N]
    layers: list[Tensor]  # each [N, D]
    output: Tensor  # [N, D]
    embedding: Tensor  # [V, D]


def _stack(sentences: Packed, states: Encoded, embedding: Tensor) -> Stack:
    return Stack(
        sentences.tokens, sentences.layout.sentences, states.layers, states.output, embedding
    )


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise PbdmtError(f"{where}: {type(error).__name__}: {error}") from None


def own_loss(settings: OwnObjective) -> LossFunction:
    path = Path(settings.file.location)
    for file in (settings.file, *settings.imports.values()):
        if sha256(Path(file.location)) != file.sha256:
            raise PbdmtError(
                f"{file.location} changed after the run was planned. Run the same command again."
            )
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import its neighbours
    sys.dont_write_bytecode = True  # Python tells that bytecode is stale only to the second
    module = ModuleType(f"pbdmt_objective_{settings.file.sha256}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    with _blamed_on(path):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        function = getattr(module, settings.function)

    def loss(forward: Forward) -> Loss:
        batch, network = forward.batch, forward.translator
        encoder = _stack(batch.source, forward.encoder, network.embedding("source"))
        decoder = _stack(batch.target, forward.decoder, network.embedding("output"))
        with _blamed_on(path):
            total = function(encoder, decoder, **settings.arguments)
        if not isinstance(total, Tensor) or total.ndim:
            raise PbdmtError(
                f"{path}: {settings.function} must return a tensor of one number, the batch's sum."
            )
        return Loss(settings.weight * total.float(), len(decoder.tokens))

    return loss
