"""Trying each fast path beside the plain one, to keep those that are right and faster here.

A trial is a process of its own, since a faulty kernel may take its process with it.
"""

import logging
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import get_args

import numpy as np
import torch
from torch import Tensor

from pbdmt.batching.feed import feed
from pbdmt.batching.order import Cursor
from pbdmt.hardware import best_device, matmul_type, tune_process
from pbdmt.objectives.base import TrainingProgress
from pbdmt.provenance import processor
from pbdmt.study.base import Settings
from pbdmt.study.fast_paths import NO_DROPOUT, Finding, finding_for, keep_finding
from pbdmt.study.settings.cluster import FastPath
from pbdmt.study.specs.costs import cost, flops_per_token
from pbdmt.study.specs.models import ModelSpec
from pbdmt.training.execution import Execution
from pbdmt.training.process_group import ProcessGroup
from pbdmt.training.random_text import with_random_inputs
from pbdmt.training.trainer import Trainer

log = logging.getLogger(__name__)

COMPILE = "compile"
LONG_RUN_GPU_HOURS = 1
"""A model that costs more tries the paths first, which takes some minutes."""
LEAST_SPEED_UP = 1.03
COMPARED_EXAMPLES = 12
MOST_MICRO_BATCHES = 8
TIMED_UPDATES = 6
SECONDS_A_TRIAL = 600
_LOSS_SCALE = 64.0


class Job(Settings):
    """A model on random text, and one way to run it."""

    spec: ModelSpec
    inputs: dict[str, Path]
    paths: tuple[str, ...] = ()


class Trial(Settings):
    error: float = 0.0
    """The distance of its gradient from the plain one in fp32, over that one's norm."""
    tokens_per_second: float = 0.0
    failure: str = ""


def execution_of(paths: Sequence[str]) -> Execution:
    others = [path for path in paths if path != COMPILE]
    return Execution.parse({"compile": COMPILE in paths, "fast_paths": others})


def _trainer(job: Job, changes: Mapping[str, object] | None = None) -> Trainer:
    spec = job.spec.with_changes(changes)
    return Trainer(spec, job.inputs, ProcessGroup(best_device()), execution_of(job.paths))


def _gradient(trainer: Trainer) -> Tensor:
    """Weights, examples and masks are the same every time."""
    numbers = np.linspace(0, len(trainer.examples) - 1, COMPARED_EXAMPLES, dtype=np.int64)
    torch.manual_seed(0)
    trainer.backward(
        trainer.alone, trainer.examples.batch(numbers), TrainingProgress(), _LOSS_SCALE
    )
    weights = trainer.model.network.parameters()
    return torch.cat([weight.grad.flatten().cpu() for weight in weights if weight.grad is not None])


def speeds(
    trainer: Trainer, updates: int, when_warm: Callable[[], None] = lambda: None
) -> list[float]:
    """Return the tokens a second of each update, with its batch building."""
    found = []
    with closing(feed(trainer.examples, trainer.spec, 1, Cursor())) as batches:
        for step in range(1 + updates):
            start = time.perf_counter()
            update = trainer.update(step, next(batches)[0], rate=1e-5)
            torch.get_device_module(trainer.group.device).synchronize()
            found.append(update.tokens / (time.perf_counter() - start))
            if step == 0:
                when_warm()
    return found[1:]  # the first compiles


def run_trial(job: Job) -> Trial:
    in_fp32 = {"network": NO_DROPOUT, "training": {"precision": "fp32"}}
    wanted = _gradient(_trainer(job.with_changes(paths=()), in_fp32))
    found = _gradient(_trainer(job, {"network": NO_DROPOUT}))
    if not found.isfinite().all():
        return Trial(failure="its gradient is not finite")
    error = float((found - wanted).norm() / wanted.norm())
    return Trial(error=error, tokens_per_second=median(speeds(_trainer(job), TIMED_UPDATES)))


def _in_own_process(job: Job) -> Trial:
    command = [sys.executable, "-m", __name__]
    try:
        done = subprocess.run(
            command,
            input=job.model_dump_json(),
            capture_output=True,
            text=True,
            timeout=SECONDS_A_TRIAL,
        )
    except subprocess.TimeoutExpired:
        return Trial(failure=f"it took over {SECONDS_A_TRIAL} s")
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        return Trial(failure=last_line or f"it ended with status {done.returncode}")
    return Trial.model_validate_json(done.stdout.splitlines()[-1])


def _why_left_off(trial: Trial, plain: Trial) -> str | None:
    if trial.failure:
        return f"it failed: {trial.failure}"
    # 16 bits alone move the plain gradient by `plain.error`.
    if trial.error > 2 * plain.error + 0.01:
        return f"its gradient is wrong by {trial.error:.0%}"
    if trial.tokens_per_second < LEAST_SPEED_UP * plain.tokens_per_second:
        return "it is no faster"
    return None


def _candidates(model: ModelSpec) -> tuple[str, ...]:
    """A CPU has only the one path that leaves its results the same, bit for bit."""
    device = best_device()
    if device.type == "cuda":
        return *get_args(FastPath), COMPILE
    is_in_16_bits = matmul_type(model.training.precision, device) != torch.float32
    return ("cached_weights",) if is_in_16_bits else ()


def machine() -> str:
    hardware = torch.cuda.get_device_name() if torch.cuda.is_available() else processor()
    return f"{hardware}, torch {torch.__version__}"


def try_paths(
    name: str,
    model: ModelSpec,
    size: int | None = None,
    run: Callable[[Job], Trial] = _in_own_process,
) -> Finding | None:
    """Try each path alone, and then the good ones together. `size` is that of the vocabulary."""
    candidates = _candidates(model)
    if not candidates:
        return None
    tokens = min(MOST_MICRO_BATCHES, model.training.micro_batches) * model.training.batch_tokens
    training = model.training.with_changes(update_tokens=tokens, accumulate=1)
    with tempfile.TemporaryDirectory() as folder:
        spec, inputs = with_random_inputs(model.with_changes(training=training), Path(folder), size)
        job = Job(spec=spec, inputs=dict(inputs))
        plain = run(job)
        if plain.failure:
            log.warning("%s: no path is tried, since the plain one failed: %s", name, plain.failure)
            return None
        trials: dict[tuple[str, ...], Trial] = {(): plain}

        def is_good(*paths: str) -> bool:
            trial = trials[paths] = run(job.with_changes(paths=paths))
            cause = _why_left_off(trial, plain)
            speed_up = trial.tokens_per_second / plain.tokens_per_second
            outcome = f"left off: {cause}" if cause else f"right, and {speed_up:.2f} times as fast"
            log.info("%s: %s is %s", name, " with ".join(paths), outcome)
            return cause is None

        together = tuple(filter(is_good, candidates))
        good: list[tuple[str, ...]] = [(path,) for path in together]
        if len(together) > 1 and is_good(*together):
            good.append(together)
    taken = max([(), *good], key=lambda paths: trials[paths].tokens_per_second)
    return {
        "device": best_device().type,
        "taken": taken,
        "tokens_per_second": trials[taken].tokens_per_second,
        "trials": {" with ".join(paths) or "plain": dict(trial) for paths, trial in trials.items()},
    }


def settle(name: str, model: ModelSpec) -> None:
    """Try the paths, and keep what was found for every later run on such a machine."""
    finding = try_paths(name, model)
    if finding:
        finding["tflops"] = finding["tokens_per_second"] * flops_per_token(model) / 1e12
        keep_finding(machine(), model, finding)
        paths = ", ".join(finding["taken"]) or "no fast path"
        log.info("%s takes %s, at %.3g TFLOP/s on %s", name, paths, finding["tflops"], machine())


def settled_paths(name: str, model: ModelSpec) -> Sequence[str]:
    """The paths for a model that is about to train. A long run on a GPU first tries them."""
    is_long = torch.cuda.is_available() and cost(model).gpu_hours() > LONG_RUN_GPU_HOURS
    if is_long and not finding_for(machine(), model):
        settle(name, model)
    finding = finding_for(machine(), model)
    return finding["taken"] if finding else ()


if __name__ == "__main__":
    tune_process()
    print(run_trial(Job.model_validate_json(sys.stdin.read())).model_dump_json())
