"""The training job as a rule runs it: on its share of the GPUs, and within its time limit."""

import tempfile
from pathlib import Path

from pbdmt.errors import PbdmtError
from pbdmt.hardware import own_gpus, require_gpus
from pbdmt.study.placement import Placement
from pbdmt.study.specs.models import DIVERGED
from pbdmt.training.execution import Ending, stop_on_signals
from pbdmt.training.launch import torchrun
from pbdmt.training.worker import Task

WORKER = "pbdmt.training.worker"


def _ending(reported: str | None) -> Ending:
    if reported is None:
        raise PbdmtError("training ended without saying why. The same command goes on from there.")
    return Ending(reported)


def run_training(task: Task, placement: Placement, threads: int, share: float = 1.0) -> Ending:
    """Run the task in this process or, with several GPUs, in a process for each."""
    note = task.resume / DIVERGED
    if note.exists():
        raise PbdmtError(f"{note.read_text().strip()} To try again as it is, delete {note}.")
    with own_gpus(placement.per_node, share) as gpus:
        require_gpus(placement, gpus)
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
