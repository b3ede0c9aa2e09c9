"""How a training job runs. None of it changes what is learnt, so none of it is in a key."""

import signal
import threading
import time
from enum import StrEnum
from pathlib import Path

import torch
import torch.fx.experimental._config
from torch import nn

from pbdmt.networks.cached_weights import WeightCache
from pbdmt.networks.layers import Attention, Layer, Stack
from pbdmt.study.base import Settings
from pbdmt.study.settings.cluster import FastPath

_asked_to_stop = threading.Event()


class Ending(StrEnum):
    """Why a turn of training ended. After all but the first, it goes on from a checkpoint."""

    FINISHED = "finished"
    ASKED_TO_STOP = "when asked to stop"
    TIME_LIMIT = "before the time limit"


def stop_on_signals() -> None:
    """Make `kill` and Ctrl-C save and stop after the update. A second Ctrl-C stops at once."""

    def ask_to_stop(number: int, _frame: object) -> None:
        if number == signal.SIGINT and _asked_to_stop.is_set():
            raise KeyboardInterrupt
        _asked_to_stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, ask_to_stop)


def was_asked_to_stop() -> bool:
    return _asked_to_stop.is_set()


def _compile(layer: Layer) -> None:
    """Compile so that layers of a kind share one graph, which serves every shape of batch."""
    # Otherwise, two sizes that are equal in the first batch would be taken to be equal in all.
    torch.fx.experimental._config.use_duck_shape = False
    # And a batch of one sentence would get a graph of its own.
    torch.fx.experimental._config.backed_size_oblivious = True
    # Encoder, decoder and teacher, each in training and in validation, are graphs of one function.
    torch._dynamo.config.recompile_limit = 64
    layer.compile(dynamic=True, fullgraph=True)


class Execution(Settings):
    compile: bool = False
    """Compile each layer whole."""
    recompute: bool = False
    """Run each layer again in the backward pass, to save memory."""
    fast_paths: tuple[FastPath, ...] = ()
    stop_at: float | None = None
    """The time, in seconds since the epoch, after which to save and stop."""
    flops_per_token: float | None = None
    """It is only for the log, which then shows FLOP/s or MFU."""
    scratch: Path | None = None
    """A folder on the node's own disk."""

    def must_stop(self) -> bool:
        if self.stop_at and time.time() > self.stop_at:
            return True
        return was_asked_to_stop()

    def prepare(self, network: nn.Module, product_type: torch.dtype) -> WeightCache | None:
        """Set up a student or a teacher. A student's cache must be refreshed for each update."""
        on_cpu = next(network.parameters()).is_cpu
        for module in network.modules():
            if isinstance(module, Stack):
                module.recompute = self.recompute
                module.takes_spare_rows = not self.compile
            if isinstance(module, Attention):
                module.packed = "packed_attention" in self.fast_paths and not on_cpu
            if isinstance(module, Layer) and self.compile:
                _compile(module)
        if "cached_weights" in self.fast_paths and product_type != torch.float32:
            return WeightCache(network, product_type)
        return None
