"""What development scores decide: when to stop, and which trial's settings a model takes."""

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json
from pbdmt.study.model_settings import Training
from pbdmt.study.specs.models import Addition, ModelSpec, Trial

LEAST_TELLING_BLEU = 5
"""Below this, BLEU rests on a few matches of four words, and ranks models mostly by luck."""


def deciding_metric(candidates: Collection[Mapping[str, float]]) -> str:
    """The metric by which to compare models or checkpoints, given each one's scores."""
    bleu_tells = any(scores.get("bleu", 0) >= LEAST_TELLING_BLEU for scores in candidates)
    have_chrf = all("chrf" in scores for scores in candidates)
    return "chrf" if have_chrf and not bleu_tells else "bleu"


def has_stopped_improving(validations: Sequence[Mapping[str, float]], settings: Training) -> bool:
    """Whether `patience` validations in a row have bettered neither the loss nor the score.

    Either alone would stop too soon: a score stays at 0 at first, and still rises when the loss
    does. The score is chrF where that selects the weights, or where BLEU tells little.
    """
    if settings.patience is None:
        return False
    metric = "chrf" if settings.select == "chrf" else deciding_metric(validations)
    lowest_loss = math.inf
    highest_score = -math.inf
    in_vain = 0
    for figures in validations:
        score = figures.get(metric, -math.inf)
        is_warming_up = settings.earlier_steps + figures["step"] <= settings.warmup
        if is_warming_up or figures["loss"] < lowest_loss or score > highest_score:
            in_vain = 0
        else:
            in_vain += 1
        lowest_loss = min(lowest_loss, figures["loss"])
        highest_score = max(highest_score, score)
    return in_vain >= settings.patience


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
