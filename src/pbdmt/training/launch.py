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

PORTS = range(20_000, 30_000)
"""A job's number picks one of these, so that two jobs on a node seldom want the same."""
RESULT = "Result: "
"""This starts the line in which a program gives its result to the process that started it."""
SHOWN_CHARACTERS = 6000
"""How much of the end of torchrun's own output is shown, after a failure that has no message."""


def torchrun_command(nodes: int, per_node: int, threads: int) -> list[str]:
    """Return the command that starts `per_node` processes on each node, less their program."""
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--rdzv-backend=c10d",
        f"--nnodes={nodes}",
        f"--nproc-per-node={per_node}",
    ]
    if nodes == 1:
        return [*torchrun, "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    # Slurm starts one torchrun on each node, and they all meet at this one.
    srun = [
        "srun",
        f"--nodes={nodes}",
        f"--ntasks={nodes}",
        "--ntasks-per-node=1",
        f"--cpus-per-task={per_node * threads}",
        "--kill-on-bad-exit=1",
    ]
    job = int(os.environ["SLURM_JOB_ID"])
    endpoint = f"{socket.gethostname()}:{PORTS[job % len(PORTS)]}"
    return [*srun, *torchrun, f"--rdzv-id={job}", f"--rdzv-endpoint={endpoint}"]


def _environment(nodes: int, threads: int) -> dict[str, str]:
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
    if nodes == 1:
        loopback = socket.if_indextoname(1)  # lo, or on macOS lo0
        environment.setdefault("GLOO_SOCKET_IFNAME", loopback)
        environment.setdefault("NCCL_SOCKET_IFNAME", loopback)
    return environment


def torchrun(module: str, argument: Path, nodes: int, per_node: int, threads: int) -> str | None:
    """Run a module in every process, and pass its messages on. If one fails, torchrun ends all.

    The module writes to standard output, which keeps its messages apart from torchrun's own.
    Its `RESULT`, if it gives one, is returned.
    """
    command = [*torchrun_command(nodes, per_node, threads), "-m", module, str(argument)]
    environment = _environment(nodes, threads)
    errors = []
    result = None
    with tempfile.TemporaryFile("w+") as stderr:
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=stderr, text=True, env=environment
        ) as process:
            assert process.stdout is not None
            for line in process.stdout:
                if line.startswith("Error: "):
                    errors.append(line.removeprefix("Error: ").rstrip())
                elif line.startswith(RESULT):
                    result = line.removeprefix(RESULT).rstrip()
                else:
                    log.info("%s", line.rstrip())
        if process.returncode == 0:
            return result
        if errors:
            raise PbdmtError(errors[0])
        stderr.seek(0)
        raise PbdmtError(f"a process failed:\n{stderr.read()[-SHOWN_CHARACTERS:]}")
