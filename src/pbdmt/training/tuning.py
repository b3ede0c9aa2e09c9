"""A tuned model: the settings of the trial with the best development BLEU, at its own seed."""

import shutil
from pathlib import Path
from typing import Any

from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import atomic, link_or_copy
from pbdmt.study.specs.models import ModelSpec, Trial


def _trial_record(trial: Trial, inputs: Inputs) -> dict[str, Any]:
    dev = read_json(inputs[trial.model] / "metrics.json")["dev"]
    return {"model": trial.model, "label": trial.label, "bleu": dev["bleu"], "loss": dev["loss"]}


def best_trial(spec: ModelSpec, inputs: Inputs) -> Trial:
    """Return the trial with the highest development BLEU. A tie goes to the earlier one."""
    return max(spec.trials, key=lambda trial: _trial_record(trial, inputs)["bleu"])


def note_trials(spec: ModelSpec, inputs: Inputs, folder: Path) -> None:
    """Write how each trial did, and which was chosen, beside the tuned model."""
    best = best_trial(spec, inputs)
    trials = [{**_trial_record(trial, inputs), "chosen": trial == best} for trial in spec.trials]
    write_json(folder / "tuning.json", {"trials": trials})


def adopt_trial(spec: ModelSpec, inputs: Inputs, out: Path) -> None:
    """Store the best trial as the model, which is right if they have the same seed."""
    with atomic(out, folder=True) as folder:
        winner = inputs[best_trial(spec, inputs).model]
        shutil.copytree(
            winner,
            folder,
            copy_function=link_or_copy,
            dirs_exist_ok=True,
            ignore=shutil.ignore_patterns(".*"),
        )
        note_trials(spec, inputs, folder)
