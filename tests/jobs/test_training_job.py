"""What the training job does when its processes have ended."""

import pytest
import tiny

from pbdmt.jobs import training
from pbdmt.training.execution import Ending
from pbdmt.workflow import slurm
from pbdmt.workflow.job import Job


def test_a_finished_model_that_the_disk_shows_late_is_waited_for_and_not_requeued(monkeypatch):
    """A requeued job starts by deleting its output, and so would train the model again."""
    job = Job(tiny.project(), tiny.TRANSFORMER)
    monkeypatch.setattr(training, "run_training", lambda *_, **__: Ending.FINISHED)
    monkeypatch.setattr(slurm, "requeue", lambda: pytest.fail("it was requeued"))
    monkeypatch.setattr(slurm.time, "sleep", lambda _: job.folder.mkdir(parents=True))
    training.train_model(job)
    assert job.folder.exists()
