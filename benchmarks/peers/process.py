"""A peer's trainer as a process that runs only in its turn."""

import os
import re
import signal
import subprocess
import threading
import time
from pathlib import Path

from benchmarks.peers.task import Setup
from pbdmt.interop.fairseq.tools import KEEP_FREED_MEMORY

PATIENCE = 300.0
"""Seconds for one turn, after which a peer counts as hung."""
OUR_TUNING = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")
"""`tune_process` makes these caches smaller, which suits our few shapes and not a peer's many."""


class PeerFailed(Exception):
    pass


def _variables() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in OUR_TUNING}
    one_core = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    return inherited | one_core | {"GLIBC_TUNABLES": KEEP_FREED_MEMORY}


def complaint(lines: list[str]) -> str:
    """The line that says what went wrong. Python prints it last, and Marian before its stack."""
    for line in lines:
        if found := re.search(r"\] (Error: .*)", line):
            return found[1]
    return lines[-1] if lines else "it printed nothing"


class PeerProcess:
    """Like `Stepper`: it starts once, and each call goes on with batches it has not seen.

    Between calls the process is suspended, so that it keeps its warm caches and takes no time from
    the others. An update ends when its line arrives, so that one clock times every toolkit.
    """

    def __init__(self, setup: Setup, environments: Path, folder: Path) -> None:
        python = environments.absolute() / setup.toolkit / "bin" / "python"
        if not python.exists():
            raise PeerFailed("it is not installed. Run `make peers`.")
        self.setup = setup
        self.batch_sizes: list[int] = []
        self.other_lines: list[str] = []
        # -I keeps our modules off its path, and -u has it print each line at once.
        self.process = subprocess.Popen(
            [python, "-I", "-u", *setup.arguments],
            cwd=folder,
            env=_variables(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )

    def _next_update(self) -> int | None:
        """Its target tokens, or None if the process has ended."""
        for line in self.process.stdout or ():
            if (tokens := self.setup.target_tokens(line.rstrip())) is not None:
                return tokens
            if line.strip():
                self.other_lines.append(line.strip())
        return None

    def speed(self, steps: int) -> float:
        """Target tokens a second."""
        start = time.perf_counter()
        watchdog = threading.Timer(PATIENCE, self.process.kill)
        watchdog.start()
        self.process.send_signal(signal.SIGCONT)
        try:
            for _ in range(steps):
                if (tokens := self._next_update()) is None:
                    raise PeerFailed(self._reason(time.perf_counter() - start))
                self.batch_sizes.append(tokens)
        finally:
            self.process.send_signal(signal.SIGSTOP)
            watchdog.cancel()
        return sum(self.batch_sizes[-steps:]) / (time.perf_counter() - start)

    def _reason(self, seconds: float) -> str:
        status = self.process.wait()
        timed_out = seconds >= PATIENCE
        what = f"it hung for {PATIENCE:g} s" if timed_out else f"it ended with status {status}"
        return f"{what}: {complaint(self.other_lines)}"

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
