"""The processes that train one model: one alone, or those that torchrun started."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed

from pbdmt.errors import PbdmtError
from pbdmt.hardware import best_device

T = TypeVar("T")

TIMEOUT = timedelta(hours=2)
"""It is long, since the others wait while the main process validates and saves."""


@dataclass(frozen=True)
class ProcessGroup:
    """One process's view of its group. In a group of one, no method communicates."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        """Whether this is rank 0, which alone validates, logs and writes."""
        return self.rank == 0

    def all_reduce(self, values: Tensor) -> Tensor:
        """Sum the tensor over all processes, in place, and return it."""
        if self.size > 1:
            distributed.all_reduce(values)
        return values

    def broadcast_object(self, value: T) -> T:
        """Return the main process's value in every process."""
        objects = [value]
        if self.size > 1:
            distributed.broadcast_object_list(objects, src=0)
        return objects[0]

    def broadcast_tensors(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite every process's tensors with the main process's."""
        if self.size > 1:
            for tensor in tensors:
                distributed.broadcast(tensor, src=0)


@contextmanager
def join_process_group() -> Iterator[ProcessGroup]:
    """Join the other processes if torchrun started this one, and otherwise be a group of one."""
    device = best_device()
    if device.type == "cuda":
        processes = int(os.environ.get("LOCAL_WORLD_SIZE", 1))  # on this node
        gpus = torch.cuda.device_count()
        if gpus < processes:
            raise PbdmtError(f"{processes} processes need a GPU each, but {gpus} are visible.")
        torch.cuda.set_device(device)
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        yield ProcessGroup(device)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=TIMEOUT)
    yield ProcessGroup(device, distributed.get_rank(), distributed.get_world_size())
    # A failure skips this, since it could wait for ever for processes that torchrun is ending.
    distributed.destroy_process_group()
