"""When to validate, and the final model that the validated weights make."""

import logging
import math
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from pbdmt.files.versioned import write_json
from pbdmt.hardware import describe_run
from pbdmt.study.model_settings import Training
from pbdmt.training.divergence import DivergedError
from pbdmt.training.resume import Progress, ResumeState
from pbdmt.training.trainer import Trainer
from pbdmt.training.validation import Validator

log = logging.getLogger(__name__)


def validation_steps(settings: Training) -> set[int]:
    """Return evenly spaced steps, of which the last is the end of training.

    One alone could not show that training stopped too early, so it gets another before it.
    """
    count = settings.validations
    shares = [number / count for number in range(1, count + 1)] if count > 1 else [0.75, 1]
    return {math.ceil(round(settings.own_steps * share, 6)) for share in shares}


def selected_steps(validations: Sequence[Mapping[str, float]], settings: Training) -> list[int]:
    """Return the steps whose weights would be averaged if training ended now, the best first."""
    # Sorting is stable, so a tie goes to the later step.
    ranked = sorted(validations[-settings.validations :], key=lambda figures: -figures["step"])
    if settings.select == "loss":
        ranked.sort(key=lambda figures: figures["loss"])
    elif settings.select != "last":
        ranked.sort(key=lambda figures: -figures[settings.select])
    return [int(figures["step"]) for figures in ranked[: settings.average]]


def _dev_figures(progress: Progress, validate: Validator) -> dict[str, float]:
    """Validate the final weights, unless they are those of one step that has been validated."""
    for figures in progress.validations:
        if progress.kept == [figures["step"]]:
            return {name: figures[name] for name in figures if name not in ("step", "seconds")}
    return validate()


def store_final_model(
    trainer: Trainer, progress: Progress, validate: Validator, state: ResumeState, folder: Path
) -> None:
    model = trainer.model
    if progress.kept:  # a model that is only put together from parts has no steps
        model.network.load_state_dict(state.mean_of_kept(progress.kept))
    if not all(weight.isfinite().all() for weight in model.network.parameters()):
        raise DivergedError("training diverged. Lower training.learning_rate.")
    if progress.counts:
        events = [f"{count:,} {event}" for event, count in progress.counts.items()]
        log.info("in training: %s", ", ".join(events))
    metrics = {
        "dev": _dev_figures(progress, validate),
        "parameters": sum(weight.numel() for weight in model.network.parameters()),
        "steps": progress.step,
        "skipped_steps": progress.skipped,
        "averaged_steps": sorted(progress.kept),
        "tokens": progress.tokens,
        "counts": progress.counts,
        "validations": progress.validations,
    }
    provenance = {
        **describe_run(model.device, trainer.product_type, progress.seconds),
        "processes": trainer.group.size,
        "settings": trainer.spec.model_dump(),
    }
    model.save(folder)
    write_json(folder / "metrics.json", metrics)
    write_json(folder / "provenance.json", provenance)
    shutil.copyfile(state.steps_log, folder / state.steps_log.name)
