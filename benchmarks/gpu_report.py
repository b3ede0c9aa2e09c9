"""python -m benchmarks.gpu_report: every GPU check and benchmark, in one file and ten minutes.

Each part is a process of its own, so that a crash or a hang costs only that part. Without a GPU it
measures tiny models on the CPU, which only shows that the report works.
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
from typing import NamedTuple, get_args

import torch

from benchmarks import gpu
from benchmarks.bench import Figures
from pbdmt.files.versioned import write_json
from pbdmt.hardware import best_device, describe_run, tune_process
from pbdmt.study.settings.cluster import FastPath
from pbdmt.training.execution import Execution

REPORT = Path("results/gpu-report.json")
SECONDS = 570
SHOWN_CHARACTERS = 4000
"""How much of the end of a failed part's output the report keeps."""
SIZES = {"papers": gpu.PAPERS, "small": gpu.SMALL, "tiny": gpu.TINY}


class Part(NamedTuple):
    name: str
    command: Sequence[str]
    """The last line that it prints is its figures, as JSON, or else its summary."""
    seconds: float
    copies: int = 1
    """How many processes run it at once."""


def _benchmark(size: str, execution: Execution, *labels: str) -> list[str]:
    """Return the command that times these models. It is this module again, with arguments."""
    arguments = [size, execution.model_dump_json(), *labels]
    return [sys.executable, "-m", "benchmarks.gpu_report", *arguments]


def parts(on_gpu: bool) -> list[Part]:
    """List the parts with the most needed first, since time may run out."""
    large = "papers" if on_gpu else "tiny"
    small = "small" if on_gpu else "tiny"
    plain = Execution()
    every_path = Execution(compile=True, fast_paths=get_args(FastPath))
    pytest = [sys.executable, "-m", "pytest", "-q", "--tb=line"]
    tests = [*pytest, "-m", "gpu", "tests/training/test_devices.py"]
    return [
        Part("plain", _benchmark(large, plain, *gpu.MODELS), 90),
        Part("checks", tests, 180),
        Part("every fast path, compiled", _benchmark(large, every_path, *gpu.MODELS), 200),
        *(
            Part(path, _benchmark(large, Execution(fast_paths=(path,)), "Big"), 50)
            for path in get_args(FastPath)
        ),
        Part("small, alone", _benchmark(small, plain, "Big"), 40),
        Part("small, eight at once", _benchmark(small, plain, "Big"), 60, copies=8),
        Part("compiled", _benchmark(large, Execution(compile=True), "Big"), 90),
    ]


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
    machine = describe_run(best_device(), torch.float32, 0)
    del machine["precision"], machine["seconds"]
    outcomes: dict[str, list[Figures]] = {part.name: [{"status": "not run"}] for part in wanted}
    for part in wanted:
        seconds_left = deadline - time.monotonic()
        if seconds_left > 0:
            outcomes[part.name] = _run(part, min(seconds_left, part.seconds))
        print(f"{part.name}: {outcomes[part.name][0]['status']}", file=sys.stderr)
        write_json(path, {**machine, "parts": outcomes})
    return all(outcome["status"] == "ok" for outcome in chain(*outcomes.values()))


def main(arguments: Sequence[str]) -> None:
    tune_process()
    if arguments:  # this process is one of the parts
        size, execution, *labels = arguments
        print(json.dumps(gpu.models(labels, Execution.model_validate_json(execution), SIZES[size])))
        return
    succeeded = write_report(parts(torch.cuda.is_available()), REPORT, SECONDS)
    print(f"Wrote {REPORT}.")
    sys.exit(0 if succeeded else 1)


if __name__ == "__main__":
    main(sys.argv[1:])
