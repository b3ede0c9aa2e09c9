"""A run's life: it holds its store against pruning, and stops when `pbdmt run` is gone."""

import fcntl
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

from pbdmt.errors import PbdmtError

LIFELINE = "PBDMT_LIFELINE"
"""Names the reading end of a pipe that `pbdmt run` holds open. Even kill -9 closes a pipe."""
_LOCK = ".in-use"


@cache
def hold_store(results: Path) -> IO[str]:
    """Keep the store from being pruned until this process ends. Snakemake and its jobs all do."""
    results.mkdir(parents=True, exist_ok=True)
    file = (results / _LOCK).open("a+")
    fcntl.lockf(file, fcntl.LOCK_SH)
    return file


@contextmanager
def store_to_ourselves(results: Path) -> Iterator[None]:
    results.mkdir(parents=True, exist_ok=True)
    with (results / _LOCK).open("a+") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise PbdmtError(
                f"a run is using {results}, so nothing was deleted. Prune when it has ended."
            ) from None
        yield


def _stop_run(on_cluster: bool) -> None:
    import psutil

    if on_cluster:
        os.kill(os.getpid(), signal.SIGINT)  # Snakemake then cancels its Slurm jobs
        return
    os.kill(os.getpid(), signal.SIGTERM)  # it then starts no more jobs, and waits for the rest
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            program, *arguments = process.cmdline() or [""]
            # The shells around the jobs stay, so that Snakemake waits while training saves.
            if arguments and Path(program).name not in ("sh", "bash"):
                process.terminate()


def watch_lifeline(on_cluster: bool) -> None:
    """In Snakemake's own process, stop the run when `pbdmt run` is gone."""
    descriptor = os.environ.pop(LIFELINE, None)
    if not descriptor:
        return

    def watch() -> None:
        os.read(int(descriptor), 1)  # it returns when the other end closes
        _stop_run(on_cluster)

    threading.Thread(target=watch, daemon=True).start()
