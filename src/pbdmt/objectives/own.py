"""An objective from a study's own Python file. What it is given is public: docs/extending.md."""

import hashlib
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from torch import Tensor

from pbdmt.errors import PbdmtError
from pbdmt.networks.layers import Encoded
from pbdmt.networks.packing import Packed
from pbdmt.objectives.base import Forward, Loss
from pbdmt.objectives.teachers import Teachers
from pbdmt.study.base import Source
from pbdmt.study.objectives.own import OwnObjective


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


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    """Any error in here is the user's, and is shown with its line in their file."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise PbdmtError(f"{where}: {type(error).__name__}: {error}") from None


def _content_as_planned(file: Source) -> bytes:
    """The model's key has the file's checksum, so no other content may train it."""
    content = Path(file.location).read_bytes()
    if hashlib.sha256(content).hexdigest() != file.sha256:
        raise PbdmtError(
            f"{file.location} changed after the run was planned. Run the same command again."
        )
    return content


def load_function(settings: OwnObjective, _: Teachers) -> Callable[..., object]:
    path = Path(settings.file.location)
    code = _content_as_planned(settings.file)
    for imported in settings.imports.values():
        _content_as_planned(imported)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import its neighbours
    sys.dont_write_bytecode = True  # Python tells that bytecode is stale only to the second
    module = ModuleType(f"pbdmt_objective_{settings.file.sha256}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with _blamed_on(path):
        exec(compile(code, path, "exec"), vars(module))
        function: Callable[..., object] = getattr(module, settings.function)
    return function


def own_loss(settings: OwnObjective, function: Callable[..., object], forward: Forward) -> Loss:
    path = Path(settings.file.location)
    network = forward.translator
    encoder = _stack(forward.batch.source, forward.encoder, network.embedding("source"))
    decoder = _stack(forward.batch.target, forward.decoder, network.embedding("output"))
    with _blamed_on(path):
        total = function(encoder, decoder, **settings.arguments)
    if not isinstance(total, Tensor) or total.ndim:
        raise PbdmtError(
            f"{path}: {settings.function} must return a tensor of one number, the batch's sum."
        )
    return Loss(settings.weight * total.float(), len(decoder.tokens))
