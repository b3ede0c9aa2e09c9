"""Starting a program of ours on many GPUs, and on many nodes of a Slurm job, through torchrun."""

import logging
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from pbdmt.errors import PbdmtError

log = logging.getLogger(__name__)


def torchrun_command(nodes: int, per_node: int, threads: int) -> list[str]:
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--rdzv-backend=c10d"]
    torchrun += [f"--nnodes={nodes}", f"--nproc-per-node={per_node}"]
    if nodes == 1:
        return [*torchrun, "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    job = int(os.environ["SLURM_JOB_ID"])
    return [
        *("srun", f"--nodes={nodes}", f"--ntasks={nodes}", "--ntasks-per-node=1"),
        *(f"--cpus-per-task={per_node * threads}", "--kill-on-bad-exit=1"),
        *torchrun,
        *(f"--rdzv-id={job}", f"--rdzv-endpoint={socket.gethostname()}:{20_000 + job % 10_000}"),
    ]


def torchrun(module: str, argument: Path, nodes: int, per_node: int, threads: int) -> None:
    """Run a module in every process, and pass its messages on. If one fails, torchrun ends all."""
    local = dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), "lo") if nodes == 1 else {}
    environment = {**local, **os.environ, "OMP_NUM_THREADS": str(threads)}
    command, errors = [*torchrun_command(nodes, per_node, threads), "-m", module, str(argument)], []
    with (
        tempfile.TemporaryFile("w+") as others,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=others, text=True, env=environment
        ) as process,
    ):
        for line in process.stdout or ():
            if line.startswith("Error: "):
                errors.append(line.removeprefix("Error: ").rstrip())
            else:
                log.info("%s", line.rstrip())
        if process.wait():
            others.seek(0)
            raise PbdmtError(errors[0] if errors else f"a process failed:\n{others.read()[-6000:]}")
