"""How a training job runs. None of it changes what is learnt, so none of it is in a key."""

import shutil
import signal
import threading
import time
from pathlib import Path

import torch
from torch import nn

from pbdmt.files import Inputs, atomic, claim
from pbdmt.networks.layers import Block, FeedForward, Stack
from pbdmt.study.base import Settings

_asked_to_stop = threading.Event()


def stop_on_signals() -> None:
    """`kill` and Ctrl-C then make training save after its update. A second Ctrl-C ends it now."""

    def ask(number: int, _: object) -> None:
        if number == signal.SIGINT and _asked_to_stop.is_set():
            raise KeyboardInterrupt
        _asked_to_stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, ask)


def was_asked_to_stop() -> bool:
    return _asked_to_stop.is_set()


class Execution(Settings):
    compile: bool = False
    recompute: bool = False
    stop_at: float | None = None
    """The time, in seconds since the epoch, after which to save and stop."""
    flops_per_token: float | None = None
    scratch: Path | None = None

    def must_stop(self) -> bool:
        return _asked_to_stop.is_set() or bool(self.stop_at and time.time() > self.stop_at)

    def prepare(self, network: nn.Module) -> None:
        for module in network.modules():
            if isinstance(module, Stack):
                module.recompute = self.recompute
            # These are chains of small operations on [N, D]. Attention is a fused kernel already,
            # and its layout would make the compiler start again for every batch.
            if self.compile and isinstance(module, Block):
                for name in ("forward",) if isinstance(module, FeedForward) else ("enter", "leave"):
                    setattr(module, name, torch.compile(getattr(module, name), dynamic=True))

    def staged(self, inputs: Inputs) -> Inputs:
        """With token stores on the node's own disk: a network's is slow to read at random."""
        if self.scratch is None:
            return inputs
        folder = self.scratch / "pbdmt"
        copies = {
            n: folder / path.name for n, path in inputs.items() if (path / "tokens.json").exists()
        }
        with claim(folder, ["copying"], 1):
            for name, copy in copies.items():
                if not copy.exists():
                    with atomic(copy, folder=True) as partial:
                        shutil.copytree(inputs[name], partial, dirs_exist_ok=True)
        return {**inputs, **copies}
