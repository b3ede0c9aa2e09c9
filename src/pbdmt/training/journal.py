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

from pbdmt.training.resume import Progress

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 30


def _figures(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in values.items())


class Speed(NamedTuple):
    flops_per_token: float | None
    peak_flops: float | None
    """Of all the GPUs together, where it is known."""

    def describe(self, tokens_per_second: float) -> str:
        text, flops = (
            f"{tokens_per_second:.0f} tokens/s",
            tokens_per_second * (self.flops_per_token or 0),
        )
        if flops and self.peak_flops:
            return f"{text}, MFU {flops / self.peak_flops:.0%}"
        return f"{text}, {flops / 1e9:.0f} GFLOP/s" if flops else text


class Journal:
    def __init__(
        self, steps_log: Path, curves: Path, progress: Progress, steps: int, speed: Speed
    ) -> None:
        self.steps, self.speed = steps, speed
        self._rows = steps_log.open("ab")
        self._rows.truncate(progress.log_bytes)  # steps after the checkpoint will be run again
        # Written in this thread: torch's writer has its own, where a full disk would hang the job.
        curves.mkdir(parents=True, exist_ok=True)
        self._events = RecordWriter((curves / f"events.out.tfevents.{time.time_ns()}").open("wb"))
        self._event(file_version="brain.Event:2")
        self._event(step=progress.step + 1, session_log=SessionLog(status=SessionLog.START))
        self._start = time.monotonic(), progress.step, progress.tokens
        self._last_line = time.monotonic()

    def _event(self, **fields: object) -> None:
        self._events.write(Event(wall_time=time.time(), **fields).SerializeToString())

    def _curves(self, group: str, step: int, values: Mapping[str, float]) -> None:
        points = [
            Summary.Value(tag=f"{group}/{name}", simple_value=v) for name, v in values.items()
        ]
        self._event(step=step, summary=Summary(value=points))

    def step(
        self, progress: Progress, losses: Mapping[str, float], rate: float, norm: float
    ) -> None:
        values = {**losses, "learning_rate": rate, "gradient_norm": norm}
        self._rows.write(json.dumps({"step": progress.step, **values}).encode() + b"\n")
        self._curves("train", progress.step, values)
        if (now := time.monotonic()) - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            self._events.flush()
            speed = (progress.tokens - self._start[2]) / (now - self._start[0])
            log.info(
                "%s: %s, %s",
                self._where(progress.step),
                _figures(losses),
                self.speed.describe(speed),
            )

    def _where(self, step: int) -> str:
        began, first, _ = self._start
        left = (time.monotonic() - began) / (step - first) * (self.steps - step)
        return f"step {step}/{self.steps}, {timedelta(seconds=round(left))} left"

    def validation(self, step: int, figures: Mapping[str, float]) -> None:
        self._curves("dev", step, figures)
        self._events.flush()
        log.info("%s: dev %s", self._where(step), _figures(figures))

    def sync(self) -> int:
        """Put the step log on disk, and return its size."""
        self._rows.flush()
        os.fsync(self._rows.fileno())
        return os.fstat(self._rows.fileno()).st_size

    def close(self) -> None:
        self._rows.close()
        self._events.close()
