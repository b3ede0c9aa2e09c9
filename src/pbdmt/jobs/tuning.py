"""A tuned model that equals one of its trials takes that trial's folder, and needs no training."""

import shutil
from pathlib import Path

from pbdmt.files.versioned import write_json
from pbdmt.files.writing import atomic, link_or_copy
from pbdmt.study.choosing import Choice
from pbdmt.workflow.job import Job


def adopt(choice: Choice, model: str, out: Path) -> None:
    with atomic(out, folder=True) as folder:
        shutil.copytree(
            choice.inputs[model],
            folder,
            copy_function=link_or_copy,
            dirs_exist_ok=True,
            ignore=shutil.ignore_patterns(".*"),
        )
        write_json(folder / "tuning.json", choice.notes)


def choose_trial(job: Job) -> None:
    choice = Choice(job.spec, job.inputs)
    adopt(choice, choice.trial.model, job.folder)
