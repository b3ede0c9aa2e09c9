"""A short trial of what weeks of training will rely on: the devices, their links and the disk."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stderr
from pathlib import Path

import torch

from pbdmt.errors import PbdmtError, exit_on_error
from pbdmt.files import atomic, try_lock
from pbdmt.hardware import autocast, describe_run, matmul_type, own_gpus
from pbdmt.study.placement import Placement
from pbdmt.training.job import require_gpus
from pbdmt.training.launch import torchrun
from pbdmt.training.process_group import ProcessGroup, joined

MEGABYTES = 64
_SECOND_LOCKER = (
    "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'a'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
)


def _device(group: ProcessGroup) -> str:
    dtype, ones = (
        matmul_type("auto", group.device),
        torch.ones(256, 256, device=group.device),
    )
    with autocast(group.device, dtype):
        product = (ones @ ones).float()
    if not bool((group.sum(product) == 256 * group.size).all()):
        raise PbdmtError(f"a product summed over {group.size} processes came out wrong.")
    made = describe_run(group.device, dtype, 0)
    return f"{made['hardware']}, {made['precision']}; a sum over {group.size} processes is right"


def _disk(folder: Path) -> str:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        start = time.monotonic()
        with atomic(Path(scratch, "data")) as partial:
            partial.write_bytes(os.urandom(2**20) * MEGABYTES)
        speed = MEGABYTES / (time.monotonic() - start)
        with try_lock(lock := Path(scratch, "lock")):
            second = subprocess.run(
                [sys.executable, "-c", _SECOND_LOCKER, lock], capture_output=True
            )
        if second.returncode == 0:
            raise PbdmtError(
                f"locks do not hold in {folder}, so two trainers could meet. Use another disk."
            )
    free = shutil.disk_usage(folder).free
    return f"{folder} has {free / 1e9:,.0f} GB free, writes {speed:.0f} MB/s, and locks"


def check(folder: Path, placement: Placement) -> None:
    with own_gpus(placement.per_node) as gpus:
        require_gpus(placement, gpus)
        torchrun("pbdmt.training.check", folder, placement.nodes, max(1, gpus), threads=1)


if __name__ == "__main__":
    with redirect_stderr(sys.stdout), exit_on_error(), joined() as everyone:
        print(f"{socket.gethostname()}, process {everyone.rank}: {_device(everyone)}", flush=True)
        if os.environ["LOCAL_RANK"] == "0":
            print(_disk(Path(sys.argv[1])), flush=True)
