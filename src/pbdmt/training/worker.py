"""Running a training task: in this process, or through torchrun in one for each GPU."""

import logging
import os
import sys
import tempfile
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from pbdmt.errors import PbdmtError, exit_on_error
from pbdmt.hardware import own_gpus, require_gpus, tune_process
from pbdmt.study.base import Settings
from pbdmt.study.settings.cluster import Placement
from pbdmt.study.specs.models import DIVERGED, ModelSpec
from pbdmt.training.execution import Ending, Execution, stop_on_signals
from pbdmt.training.fast_paths import execution_of, settled_paths
from pbdmt.training.launch import RESULT, torchrun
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


WORKER = "pbdmt.training.worker"


def _ending(reported: str | None) -> Ending:
    if reported is None:
        raise PbdmtError("training ended without saying why. The same command goes on from there.")
    return Ending(reported)


def run_training(
    task: Task,
    placement: Placement,
    threads: int,
    share: float = 1.0,
    *,
    takes_settled: bool = False,
) -> Ending:
    """Run the task in this process or, with several GPUs, in a process for each.

    With `takes_settled`, its fast paths are those that were found right and faster on this device.
    """
    note = task.resume / DIVERGED
    if note.exists():
        raise PbdmtError(f"{note.read_text().strip()} To try again as it is, delete {note}.")
    with own_gpus(placement.per_node, share) as gpus:
        require_gpus(placement, gpus)
        if takes_settled:
            settled = execution_of(settled_paths(task.out.name, task.spec))
            how = task.how.with_changes(compile=settled.compile, fast_paths=settled.fast_paths)
            task = task.with_changes(how=how)
        stop_on_signals()
        processes_per_node = max(1, gpus)
        task = task.with_changes(threads=max(1, threads // processes_per_node))
        if placement.nodes * gpus <= 1:
            return _ending(task.run())
        # The task's file lies beside the resume state, where every node can read it.
        task.resume.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=task.resume.parent, prefix=".task") as file:
            file.write(task.model_dump_json())
            file.flush()
            task_file = Path(file.name)
            return _ending(torchrun(WORKER, task_file, placement.nodes, gpus, task.threads))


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
    # gloo's threads may abort a Python that shuts down, and torchrun would then end the others.
    sys.stdout.flush()
    os._exit(0)
