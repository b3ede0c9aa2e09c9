"""Choosing among trials: a model whose settings follow from other models' development scores.

It takes the settings of its best trial, with any of that trial's additions that helped.
"""

import shutil
from pathlib import Path
from typing import Any

from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import atomic, link_or_copy
from pbdmt.study.specs.models import Addition, ModelSpec, Trial
from pbdmt.study.specs.winners import deciding_metric
from pbdmt.workflow.job import Job


def _dev_scores(model: Path) -> dict[str, float]:
    dev = read_json(model / "metrics.json")["dev"]
    return {name: dev[name] for name in ("bleu", "chrf", "loss") if name in dev}


class Choice:
    """What the development scores of a model's trials and additions decide."""

    def __init__(self, spec: ModelSpec, inputs: Inputs) -> None:
        self.spec = spec
        self.inputs = inputs
        tried = [trial.model for trial in spec.trials]
        tried += [addition.model for trial in spec.trials for addition in trial.additions]
        self.scores = {model: _dev_scores(inputs[model]) for model in tried}
        self.metric = deciding_metric(self.scores.values())

    def _score(self, tried: Trial | Addition) -> float:
        return self.scores[tried.model][self.metric]

    @property
    def trial(self) -> Trial:
        """A tie goes to the earlier trial."""
        return max(self.spec.trials, key=self._score)

    @property
    def additions(self) -> list[Addition]:
        baseline = self._score(self.spec.trials[0])
        return [addition for addition in self.trial.additions if self._score(addition) > baseline]

    @property
    def settings(self) -> ModelSpec:
        return self.trial.settings_with(self.additions).with_changes({"seed": self.spec.seed})

    @property
    def equal_model(self) -> str | None:
        """The finished model that has these very settings, if there is one."""
        if self.spec.seed != self.trial.settings.seed:
            return None
        if not self.additions:
            return self.trial.model
        if len(self.additions) == 1 and self.trial == self.spec.trials[0]:
            return self.additions[0].model
        return None

    def _record(self, tried: Trial | Addition, is_chosen: bool) -> dict[str, Any]:
        scores = self.scores[tried.model]
        return {"model": tried.model, "label": tried.label, **scores, "chosen": is_chosen}

    @property
    def notes(self) -> dict[str, Any]:
        """How each candidate did, and which were chosen."""
        records = [self._record(trial, trial == self.trial) for trial in self.spec.trials]
        records += [self._record(each, each in self.additions) for each in self.trial.additions]
        return {"trials": records}

    def adopt(self, model: str, out: Path) -> None:
        """Store a finished model as this one."""
        with atomic(out, folder=True) as folder:
            shutil.copytree(
                self.inputs[model],
                folder,
                copy_function=link_or_copy,
                dirs_exist_ok=True,
                ignore=shutil.ignore_patterns(".*"),
            )
            write_json(folder / "tuning.json", self.notes)


def choose_trial(job: Job) -> None:
    choice = Choice(job.spec, job.inputs)
    choice.adopt(choice.trial.model, job.folder)
