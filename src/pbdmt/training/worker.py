"""What torchrun starts in each process: python -m pbdmt.training.worker TASK.json"""

import logging
import os
import sys
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from pbdmt.errors import exit_on_error
from pbdmt.hardware import tune_process
from pbdmt.study.base import Settings
from pbdmt.study.specs.models import ModelSpec
from pbdmt.training.execution import Ending, Execution, stop_on_signals
from pbdmt.training.launch import RESULT
from pbdmt.training.loop import train


class Task(Settings):
    """The arguments of `train`, in a form that can be sent to other processes."""

    spec: ModelSpec
    inputs: dict[str, Path]
    out: Path
    resume: Path
    curves: Path
    how: Execution = Execution()
    notes: dict[str, dict[str, Any]] = {}
    threads: int = 1
    """The threads of each process."""

    def run(self) -> Ending | None:
        tune_process(self.threads)
        return train(
            self.spec, self.inputs, self.out, self.resume, self.curves, self.how, self.notes
        )


if __name__ == "__main__":
    # Our messages go to standard output, which keeps them apart from torchrun's own.
    is_main = os.environ["RANK"] == "0"
    logging.basicConfig(stream=sys.stdout, format="%(message)s")
    logging.getLogger("pbdmt").setLevel(logging.INFO if is_main else logging.ERROR)
    stop_on_signals()
    with redirect_stderr(sys.stdout), exit_on_error():
        ending = Task.model_validate_json(Path(sys.argv[1]).read_text()).run()
    if is_main:
        print(f"{RESULT}{ending}")
