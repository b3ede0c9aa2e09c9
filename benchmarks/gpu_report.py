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
from pathlib import Path
from typing import NamedTuple, get_args

import torch

from benchmarks import gpu
from benchmarks.bench import Figures
from pbdmt.files import write_json
from pbdmt.hardware import best_device, describe_run, tune_process
from pbdmt.study.placement import FastPath
from pbdmt.training.execution import Execution

REPORT = Path("results/gpu-report.json")
SECONDS = 570
SIZES = {"papers": gpu.PAPERS, "small": gpu.SMALL, "tiny": gpu.TINY}


class Part(NamedTuple):
    name: str
    command: Sequence[str]
    """The last line that it prints is its figures, as JSON, or else its summary."""
    seconds: float
    copies: int = 1
    """How many processes run it at once."""


def _benchmark(size: str, how: Execution, *labels: str) -> list[str]:
    return [sys.executable, "-m", "benchmarks.gpu_report", size, how.model_dump_json(), *labels]


def parts(on_gpu: bool) -> list[Part]:
    """The most needed come first, since time may run out."""
    large, small = ("papers", "small") if on_gpu else ("tiny", "tiny")
    plain = Execution()
    every_path = Execution(compile=True, fast_paths=get_args(FastPath))
    tests = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--tb=line",
        "-m",
        "gpu",
        "tests/training/test_devices.py",
    ]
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


def _outcome(code: int | None, printed: str) -> Figures:
    if code != 0:
        return {"status": "timed out" if code is None else "failed", "output": printed[-4000:]}
    last = printed.strip().rpartition("\n")[2]
    return {"status": "ok", "found": json.loads(last) if last.startswith("{") else last}


def _run(part: Part, seconds: float) -> list[Figures]:
    deadline, outcomes = time.monotonic() + seconds, []
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(part.copies)]
        processes = [
            subprocess.Popen(part.command, stdout=file, stderr=file, start_new_session=True)
            for file in files
        ]
        for process, file in zip(processes, files, strict=True):
            try:
                code = process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                code = None
                os.killpg(process.pid, signal.SIGKILL)  # with its compilers
                process.wait()
            file.seek(0)
            outcomes.append(_outcome(code, file.read()))
    return outcomes


def write_report(wanted: Sequence[Part], path: Path, seconds: float) -> bool:
    """It is written again after each part. Returns whether all succeeded."""
    deadline = time.monotonic() + seconds
    machine = describe_run(best_device(), torch.float32, 0)
    del machine["precision"], machine["seconds"]
    found: dict[str, list[Figures]] = {part.name: [{"status": "not run"}] for part in wanted}
    for part in wanted:
        if (left := deadline - time.monotonic()) > 0:
            found[part.name] = _run(part, min(left, part.seconds))
        print(f"{part.name}: {found[part.name][0]['status']}", file=sys.stderr)
        write_json(path, {**machine, "parts": found})
    return all(outcome["status"] == "ok" for outcomes in found.values() for outcome in outcomes)


if __name__ == "__main__":
    tune_process()
    if sys.argv[1:]:
        size_name, execution, *model_labels = sys.argv[1:]
        how_to_run = Execution.model_validate_json(execution)
        print(json.dumps(gpu.models(model_labels, how_to_run, SIZES[size_name])))
    else:
        succeeded = write_report(parts(torch.cuda.is_available()), REPORT, SECONDS)
        print(f"Wrote {REPORT}.")
        sys.exit(0 if succeeded else 1)
