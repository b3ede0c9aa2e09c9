"""python -m benchmarks.gpu_report: every GPU check and benchmark, in one file and ten minutes.

Each part is a process of its own, so that a crash or a hang costs only that part. Without a GPU it
measures tiny models on the CPU, which only shows that the report works. This process needs
no package, so that a missing one is reported too.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

Figures = dict[str, Any]

REPORT = Path("results/gpu-report.json")
SECONDS = 570
SHOWN_CHARACTERS = 4000
"""How much of the end of a failed part's output the report keeps."""
COPIES = 8


class Part(NamedTuple):
    name: str
    command: Sequence[str]
    """The last line that it prints is its figures, as JSON, or else its summary."""
    seconds: float
    copies: int = 1
    """How many processes run it at once."""


def _part(name: str, seconds: float, *arguments: str, copies: int = 1) -> Part:
    """Its command is this module again, with arguments for `_measure`."""
    return Part(name, [sys.executable, "-m", "benchmarks.gpu_report", *arguments], seconds, copies)


def parts(barrier: str) -> list[Part]:
    """List the parts with the most needed first. Their limits add up to `SECONDS`."""
    pytest = [sys.executable, "-m", "pytest", "-q", "--tb=line"]
    return [
        _part("machine", 15, "machine"),
        *(_part(label, 35, "large", label) for label in ("LM", "Big", "mRASP2", "PBD-MT")),
        _part("fast paths of Big", 220, "fast_paths", "Big"),
        Part("checks", [*pytest, "-m", "gpu", "tests/training/test_devices.py"], 130),
        _part("small, alone", 25, "small", "Big"),
        _part("small, eight at once", 40, "small", "Big", barrier, copies=COPIES),
    ]


def wait_for_all(barrier: Path, copies: int) -> None:
    """Without this, the copies would start at unlike times, and hardly run together."""
    (barrier / str(os.getpid())).touch()
    while len(list(barrier.iterdir())) < copies:
        time.sleep(0.01)


def _measure(what: str, label: str = "", barrier: str = "") -> Figures:
    import torch

    from benchmarks import gpu
    from pbdmt.hardware import best_device, describe_run, tune_process

    tune_process()
    if what == "machine":
        return describe_run(best_device(), torch.float32, 0)
    size = gpu.SMALL if what == "small" else gpu.PAPERS
    if not torch.cuda.is_available():
        size = gpu.TINY
    if what == "fast_paths":
        return gpu.fast_paths(label, size)
    if barrier:
        return gpu.model(label, (), size, lambda: wait_for_all(Path(barrier), COPIES))
    return gpu.model(label, (), size)


def _wait(process: subprocess.Popen[bytes], deadline: float) -> str:
    """Wait for a process, or kill it at the deadline, and return its status."""
    try:
        exit_code = process.wait(max(0, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)  # its whole group, which may include compilers
        process.wait()
        return "timed out"
    return "ok" if exit_code == 0 else "failed"


def _outcome(status: str, printed: str) -> Figures:
    if status != "ok":
        return {"status": status, "output": printed[-SHOWN_CHARACTERS:]}
    last_line = printed.strip().rpartition("\n")[2]
    is_json = last_line.startswith("{")
    return {"status": status, "found": json.loads(last_line) if is_json else last_line}


def _run(part: Part, seconds: float) -> list[Figures]:
    """Run all copies of a part at once, and return the outcome of each."""
    deadline = time.monotonic() + seconds
    outcomes = []
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(part.copies)]
        processes = [
            subprocess.Popen(part.command, stdout=file, stderr=file, start_new_session=True)
            for file in files
        ]
        for process, file in zip(processes, files, strict=True):
            status = _wait(process, deadline)
            file.seek(0)
            outcomes.append(_outcome(status, file.read()))
    return outcomes


def write_report(wanted: Sequence[Part], path: Path, seconds: float) -> bool:
    """Run the parts, writing the report again after each. Return whether all succeeded."""
    deadline = time.monotonic() + seconds
    path.parent.mkdir(exist_ok=True)
    outcomes: dict[str, list[Figures]] = {part.name: [{"status": "not run"}] for part in wanted}
    for part in wanted:
        seconds_left = deadline - time.monotonic()
        if seconds_left > 0:
            outcomes[part.name] = _run(part, min(seconds_left, part.seconds))
        print(f"{part.name}: {outcomes[part.name][0]['status']}", file=sys.stderr)
        path.write_text(json.dumps({"format_version": 1, "parts": outcomes}, indent=1))
    return all(outcome["status"] == "ok" for outcome in chain(*outcomes.values()))


def main(arguments: Sequence[str]) -> None:
    if arguments:  # this process is one of the parts
        print(json.dumps(_measure(*arguments)))
        return
    with tempfile.TemporaryDirectory() as barrier:
        succeeded = write_report(parts(barrier), REPORT, SECONDS)
    print(f"Wrote {REPORT}.")
    sys.exit(0 if succeeded else 1)


if __name__ == "__main__":
    main(sys.argv[1:])
