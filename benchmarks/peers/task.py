"""What every peer is given, and what the module of a peer gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pbdmt.study.specs.models import ModelSpec

LEARNING_RATE = 1e-4
"""Constant, and the same as in `Stepper`."""


@dataclass(frozen=True)
class Task:
    """A pre-norm Transformer with ReLU, sinusoids and one embedding matrix, and its text."""

    spec: ModelSpec
    label_smoothing: float
    source: Path
    target: Path
    words: list[str]
    """Our vocabulary, less the four special tokens, which each peer puts in its own order."""
    source_tokens_per_batch: int
    target_tokens_per_batch: int
    """The means of our own batches, without padding."""


@dataclass(frozen=True)
class Setup:
    """One way to run a peer's trainer. It must go on until it is stopped."""

    toolkit: str
    """The name of its environment's folder, too."""
    precision: str
    arguments: list[str]
    """For the Python of that environment."""
    target_tokens: Callable[[str], int | None]
    """Reads a printed line: an update's target tokens without padding, or None for other lines."""

    @property
    def name(self) -> str:
        return f"{self.toolkit} {self.precision}"


def command_line(options: Mapping[str, object]) -> list[str]:
    """True is a flag without a value, and a list is several values."""
    arguments = []
    for name, value in options.items():
        arguments.append(f"--{name}")
        if isinstance(value, list):
            arguments.extend(map(str, value))
        elif value is not True:
            arguments.append(str(value))
    return arguments
