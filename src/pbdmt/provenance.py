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


@cache
def commit() -> str | None:
    """The checkout's commit, marked if its code is edited. The first answer stands."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(Path(__file__).parent), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        git("ls-files", "--error-unmatch", "provenance.py")  # not some repository around a venv
        edited = git("status", "--porcelain", ".")
        return git("rev-parse", "--short=12", "HEAD") + ("-edited" if edited else "")
    except (OSError, subprocess.CalledProcessError):
        return None


def processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.processor() or platform.machine()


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
    """Compute time: seconds of a GPU, or CPU seconds, which do not count waiting for a core."""

    def __init__(self, on_gpu: bool, already: float = 0.0, processes: int = 1) -> None:
        self._clock = time.monotonic if on_gpu else time.process_time
        self._zero, self._already, self._processes = self._clock(), already, processes

    @property
    def seconds(self) -> float:
        return self._already + self._processes * (self._clock() - self._zero)
