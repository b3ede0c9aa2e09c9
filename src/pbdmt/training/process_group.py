"""The processes that train one model: one alone, or those that torchrun started."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from pbdmt.errors import PbdmtError
from pbdmt.hardware import best_device

T = TypeVar("T")

PATIENCE = timedelta(hours=2)
"""The others wait while the leader validates and saves."""


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader alone validates, logs and writes."""
        return self.rank == 0

    def sum(self, values: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(values)
        return values

    def leaders(self, value: T) -> T:
        """The leader's value, for everyone."""
        box: list[Any] = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box, src=0)
        found: T = box[0]
        return found

    def copy_leaders(self, tensors: Iterable[Tensor]) -> None:
        for tensor in tensors if self.size > 1 else ():
            distributed.broadcast(tensor, src=0)


@contextmanager
def joined() -> Iterator[ProcessGroup]:
    device, here = best_device(), int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    if device.type == "cuda":
        if (visible := torch.cuda.device_count()) < here:
            raise PbdmtError(f"{here} processes need a GPU each, but {visible} are visible.")
        torch.cuda.set_device(device)
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        yield ProcessGroup(device)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    yield ProcessGroup(device, distributed.get_rank(), distributed.get_world_size())
    # Not after a failure: that could wait for ever for the others, whom torchrun now ends.
    distributed.destroy_process_group()
