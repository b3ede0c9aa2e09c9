"""Which code and which machine made a result, and at what cost."""

import platform
import re
import subprocess
import time
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pbdmt import __version__


def _git(*arguments: str) -> str:
    """Run git in the package's folder, and return what it prints."""
    command = ["git", "-C", str(Path(__file__).parent), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@cache
def commit() -> str | None:
    """Return the checkout's commit, marked if its code is edited, or None outside a checkout.

    The answer is cached, because a long job runs the code that was there when it started.
    """
    try:
        # This fails for an installed package that merely lies within some other repository.
        _git("ls-files", "--error-unmatch", "provenance.py")
        is_edited = bool(_git("status", "--porcelain", "."))
        head = _git("rev-parse", "--short=12", "HEAD")
    except (OSError, subprocess.CalledProcessError):
        return None
    return f"{head}-edited" if is_edited else head


def processor() -> str:
    """Return the CPU's model name. On Linux, `platform` knows only its architecture."""
    cpu_info = Path("/proc/cpuinfo")
    if cpu_info.exists():
        model_name = re.search(r"model name\s*: (.+)", cpu_info.read_text())
        if model_name:
            return model_name[1]
    return platform.processor() or platform.machine()


def provenance(gpu: str | None, threads: int, precision: str) -> dict[str, Any]:
    return {
        "date": datetime.now(UTC).date().isoformat(),
        "commit": commit(),
        "hardware": gpu or processor(),
        "device": "gpu" if gpu else "cpu",
        "threads": threads,
        "precision": precision,
        "versions": {
            "pbdmt": __version__,
            "python": platform.python_version(),
            "torch": version("torch"),
        },
    }


class Stopwatch:
    """Measures compute time: seconds of a GPU, or CPU seconds, which leave out waiting for a core.

    `already` is the time spent before a run was resumed. `processes` is how many work in step
    with this one, itself included.
    """

    def __init__(self, on_gpu: bool, already: float = 0.0, processes: int = 1) -> None:
        self._clock = time.monotonic if on_gpu else time.process_time
        self._start = self._clock()
        self._already = already
        self._processes = processes

    @property
    def seconds(self) -> float:
        return self._already + self._processes * (self._clock() - self._start)
