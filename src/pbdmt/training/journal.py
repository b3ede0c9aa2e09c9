"""What a training run tells people: progress lines, a line for each step, TensorBoard curves."""

import json
import logging
import os
import time
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from pbdmt.files.locations import PROGRESS
from pbdmt.files.versioned import write_json
from pbdmt.training.resume import Progress

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 30
SECONDS_BETWEEN_REPORTS = 3


def _format_figures(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in values.items())


class Speed(NamedTuple):
    """What is needed to state a speed in FLOP/s, or as a share of the GPUs' peak (MFU)."""

    flops_per_token: float | None
    peak_flops: float | None
    """The peak of all the GPUs together, where it is known."""

    def describe(self, tokens_per_second: float) -> str:
        text = f"{tokens_per_second:.0f} tokens/s"
        flops = tokens_per_second * (self.flops_per_token or 0)
        if not flops:
            return text
        if self.peak_flops:
            return f"{text}, MFU {flops / self.peak_flops:.0%}"
        return f"{text}, {flops / 1e9:.0f} GFLOP/s"


class _Curves:
    """A file of TensorBoard's events.

    torch's own writer works in a thread, where a full disk would hang the job and not end it.
    """

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.file = RecordWriter((folder / f"events.out.tfevents.{time.time_ns()}").open("wb"))
        self._write(file_version="brain.Event:2")
        # This makes TensorBoard forget what an interrupted run wrote from this step on.
        self._write(step=first_step, session_log=SessionLog(status=SessionLog.START))

    def _write(self, **fields: object) -> None:
        self.file.write(Event(wall_time=time.time(), **fields).SerializeToString())

    def add(self, group: str, step: int, values: Mapping[str, float]) -> None:
        points = [
            Summary.Value(tag=f"{group}/{name}", simple_value=value)
            for name, value in values.items()
        ]
        self._write(step=step, summary=Summary(value=points))


class Journal:
    def __init__(
        self, steps_log: Path, curves: Path, progress: Progress, steps: int, speed: Speed
    ) -> None:
        self._steps = steps
        self._speed = speed
        self._steps_log = steps_log.open("ab")
        self._steps_log.truncate(progress.log_bytes)  # steps after the checkpoint will run again
        self._curves = _Curves(curves, first_step=progress.step + 1)
        # The speed and the time left are measured from here, since the run may have been resumed.
        self._start_time = time.monotonic()
        self._start_step = progress.step
        self._start_tokens = progress.tokens
        self._last_line_time = self._start_time
        self._progress_file = steps_log.with_name(PROGRESS)
        self._last_report_time = self._start_time
        self._latest_dev: Mapping[str, float] = (
            progress.validations[-1] if progress.validations else {}
        )

    def step(
        self,
        progress: Progress,
        losses: Mapping[str, float],
        learning_rate: float,
        gradient_norm: float,
    ) -> None:
        """Record an update, and now and then log a line of progress."""
        values = {**losses, "learning_rate": learning_rate, "gradient_norm": gradient_norm}
        self._steps_log.write(json.dumps({"step": progress.step, **values}).encode() + b"\n")
        self._curves.add("train", progress.step, values)

        now = time.monotonic()
        if now - self._last_report_time >= SECONDS_BETWEEN_REPORTS:
            self._report_progress(progress.step)
        if now - self._last_line_time < SECONDS_BETWEEN_LINES:
            return
        self._last_line_time = now
        self._curves.file.flush()
        tokens_per_second = (progress.tokens - self._start_tokens) / (now - self._start_time)
        speed = self._speed.describe(tokens_per_second)
        log.info("%s: %s, %s", self._describe_step(progress.step), _format_figures(losses), speed)

    def validation(self, step: int, figures: Mapping[str, float]) -> None:
        self._curves.add("dev", step, figures)
        self._curves.file.flush()
        log.info("%s: dev %s", self._describe_step(step), _format_figures(figures))
        self._latest_dev = figures
        self._report_progress(step)

    def _seconds_left(self, step: int) -> float:
        seconds_per_step = (time.monotonic() - self._start_time) / (step - self._start_step)
        return seconds_per_step * (self._steps - step)

    def _describe_step(self, step: int) -> str:
        return (
            f"step {step}/{self._steps}, {timedelta(seconds=round(self._seconds_left(step)))} left"
        )

    def _report_progress(self, step: int) -> None:
        report = {
            "step": step,
            "steps": self._steps,
            "seconds_left": self._seconds_left(step),
            "dev": self._latest_dev,
        }
        write_json(self._progress_file, report)
        self._last_report_time = time.monotonic()

    def sync(self) -> int:
        """Put the step log on disk, and return its size."""
        self._steps_log.flush()
        os.fsync(self._steps_log.fileno())
        return os.fstat(self._steps_log.fileno()).st_size

    def close(self) -> None:
        self._steps_log.close()
        self._curves.file.close()
