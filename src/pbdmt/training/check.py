"""A short trial of what weeks of training will rely on: devices, links, disk and fast paths."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import redirect_stderr
from pathlib import Path

import torch

from pbdmt.errors import PbdmtError, exit_on_error
from pbdmt.files.locks import try_lock
from pbdmt.files.writing import atomic
from pbdmt.hardware import autocast, describe_run, matmul_type, own_gpus, require_gpus
from pbdmt.study.base import Ref
from pbdmt.study.fast_paths import costliest_networks
from pbdmt.study.settings.cluster import Placement
from pbdmt.study.specs.models import ModelSpec
from pbdmt.training.fast_paths import settle
from pbdmt.training.launch import torchrun
from pbdmt.training.process_group import ProcessGroup, join_process_group

NETWORKS_TRIED = 3
"""Any other that takes long tries the paths when it starts."""
MATRIX_SIZE = 256
MEGABYTES_WRITTEN = 64
_TAKE_LOCK = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'a'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
"""A program that fails if another process has locked its file."""


def _check_device(group: ProcessGroup) -> str:
    """Multiply on every device and sum over all, and return a line for the user."""
    dtype = matmul_type("auto", group.device)
    ones = torch.ones(MATRIX_SIZE, MATRIX_SIZE, device=group.device)
    with autocast(group.device, dtype):
        product = (ones @ ones).float()
    is_right = group.all_reduce(product) == MATRIX_SIZE * group.size
    if not is_right.all():
        raise PbdmtError(f"a product summed over {group.size} processes came out wrong.")
    run = describe_run(group.device, dtype, seconds=0)
    return f"{run['hardware']}, {run['precision']}; a sum over {group.size} processes is right"


def _megabytes_per_second(path: Path) -> float:
    start = time.monotonic()
    with atomic(path) as partial:
        partial.write_bytes(os.urandom(2**20) * MEGABYTES_WRITTEN)
    return MEGABYTES_WRITTEN / (time.monotonic() - start)


def _lock_holds(path: Path) -> bool:
    with try_lock(path):
        second = subprocess.run([sys.executable, "-c", _TAKE_LOCK, path], capture_output=True)
    return second.returncode != 0


def _check_disk(folder: Path) -> str:
    """Write and lock a file in the folder, and return a line for the user."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        speed = _megabytes_per_second(Path(scratch, "data"))
        if not _lock_holds(Path(scratch, "lock")):
            raise PbdmtError(
                f"locks do not hold in {folder}, so two trainers could meet. Use another disk."
            )
    free = shutil.disk_usage(folder).free
    return f"{folder} has {free / 1e9:,.0f} GB free, writes {speed:.0f} MB/s, and locks"


def check(folder: Path, placement: Placement, jobs: Iterable[Ref] = ()) -> None:
    """Start this module as training would be started, and try the fast paths for these jobs."""
    with own_gpus(placement.per_node) as gpus:
        require_gpus(placement, gpus)
        torchrun("pbdmt.training.check", folder, placement.nodes, max(1, gpus), threads=1)
        for model in costliest_networks(jobs)[:NETWORKS_TRIED]:
            settle(model, model.spec_as(ModelSpec, "model"))


def _check_in_this_process(folder: Path) -> None:
    with join_process_group() as group:
        print(f"{socket.gethostname()}, process {group.rank}: {_check_device(group)}", flush=True)
        is_first_on_node = os.environ["LOCAL_RANK"] == "0"
        if is_first_on_node:
            print(_check_disk(folder), flush=True)


if __name__ == "__main__":
    with redirect_stderr(sys.stdout), exit_on_error():
        _check_in_this_process(Path(sys.argv[1]))
