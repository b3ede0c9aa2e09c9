"""The training job: updates, validation, checkpoints, and the stored model at the end."""

import logging
import math
import shutil
import time
from contextlib import closing
from pathlib import Path

import torch

from pbdmt.batching.feed import feed
from pbdmt.batching.order import Cursor
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, atomic, remove, write_json
from pbdmt.hardware import best_device, describe_run
from pbdmt.objectives.base import Moment
from pbdmt.provenance import Stopwatch
from pbdmt.study.recipes import Training
from pbdmt.study.specs import ModelSpec
from pbdmt.training.journal import Journal
from pbdmt.training.optimiser import learning_rate
from pbdmt.training.resume import Progress, ResumeState
from pbdmt.training.trainer import Trainer
from pbdmt.training.validation import Validator

log = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 600
MAX_SKIPPED_IN_A_ROW = 10


def validation_steps(settings: Training) -> set[int]:
    count = settings.validations
    return {math.ceil(settings.own_steps * number / count) for number in range(1, count + 1)}


def first_ranked(validations: list[dict[str, float]], settings: Training) -> list[int]:
    """The steps whose weights would make the final model now. Ties go to the later one."""
    figure, sign = {"last": ("step", -1), "loss": ("loss", 1), "bleu": ("bleu", -1)}[
        settings.select
    ]
    ranked = sorted(validations, key=lambda found: (sign * found[figure], -found["step"]))
    return [int(found["step"]) for found in ranked[: settings.average]]


def _count_skipped(progress: Progress, norm: float) -> None:
    if math.isfinite(norm):
        progress.skipped_in_a_row = 0
        return
    progress.skipped += 1
    progress.skipped_in_a_row += 1
    log.warning("Warning: skipped step %d, whose gradient is not finite.", progress.step)
    if progress.skipped_in_a_row >= MAX_SKIPPED_IN_A_ROW:
        raise PbdmtError(
            f"training diverged: the {MAX_SKIPPED_IN_A_ROW} gradients up to step {progress.step} "
            "were not finite. Lower training.learning_rate or lengthen training.warmup."
        )


def _restore(trainer: Trainer, state: ResumeState) -> Progress:
    if (found := state.load()) is None:
        return Progress()
    tensors, progress = found
    for name, live in trainer.tensors().items():
        live.copy_(tensors[name])
    log.info("resuming after step %d", progress.step)
    return progress


def _run(
    spec: ModelSpec, trainer: Trainer, validate: Validator, state: ResumeState, curves: Path
) -> Progress:
    settings, progress = spec.training, _restore(trainer, state)
    if progress.step == 0:
        remove(curves)
    watch = Stopwatch(trainer.model.device.type != "cpu", progress.seconds)
    updates = feed(trainer.examples, spec, progress.step + 1, Cursor(*progress.cursor))
    validating, saved_at = validation_steps(settings), time.monotonic()
    steps = settings.own_steps
    with closing(Journal(state.steps_log, curves, progress, steps)) as journal, closing(updates):
        for step, (batches, cursor) in zip(
            range(progress.step + 1, steps + 1), updates, strict=False
        ):
            rate = learning_rate(settings, settings.earlier_steps + step)
            moment = Moment(
                (step - 1) / steps, progress.validations[-1] if progress.validations else {}
            )
            losses, norm, counts = trainer.update(step, batches, rate, moment)
            progress.step, progress.cursor = step, cursor
            progress.counts = {name: progress.counts.get(name, 0) + n for name, n in counts.items()}
            progress.tokens += sum(len(b.source.tokens) + len(b.target.tokens) for b in batches)
            journal.step(progress, losses, rate, norm)
            _count_skipped(progress, norm)
            if step in validating:
                figures = validate()
                journal.validation(step, figures)
                progress.validations.append({"step": step, "seconds": watch.seconds, **figures})
                progress.kept = first_ranked(progress.validations, settings)
                if step in progress.kept:
                    state.keep(step, trainer.model.network.state_dict())
            due = step in validating or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES
            if due and not progress.skipped_in_a_row:  # a diverging run keeps its good checkpoints
                progress.seconds, progress.log_bytes = watch.seconds, journal.sync()
                state.save(trainer.tensors(), progress)
                saved_at = time.monotonic()
    progress.seconds = watch.seconds
    return progress


def train(spec: ModelSpec, inputs: Inputs, out: Path, resume: Path, curves: Path) -> None:
    """Train into the folder `out`, going on from any state in `resume`, which is then removed."""
    state = ResumeState(resume)
    with state.locked():
        trainer = Trainer(spec, inputs, best_device())
        model, main = trainer.model, next(iter(trainer.objectives.values()))
        validate = Validator(model, spec.dev, inputs, main, spec.training.batch_tokens)
        progress = _run(spec, trainer, validate, state, curves)
        model.network.load_state_dict(state.mean_of_kept(progress.kept))
        if not all(torch.isfinite(weight).all() for weight in model.network.parameters()):
            raise PbdmtError("training diverged. Lower training.learning_rate.")
        if progress.counts:
            log.info("in training: %s", ", ".join(f"{n:,} {k}" for k, n in progress.counts.items()))
        metrics = {
            "dev": validate(),
            "parameters": sum(weight.numel() for weight in model.network.parameters()),
            "steps": progress.step,
            "skipped_steps": progress.skipped,
            "averaged_steps": sorted(progress.kept),
            "tokens": progress.tokens,
            "counts": progress.counts,
            "validations": progress.validations,
        }
        run = describe_run(model.device, trainer.product_type, progress.seconds)
        with atomic(out, folder=True) as folder:
            model.save(folder)
            write_json(folder / "metrics.json", metrics)
            write_json(folder / "provenance.json", {**run, "settings": spec.model_dump()})
            shutil.copyfile(state.steps_log, folder / state.steps_log.name)
        remove(resume)
