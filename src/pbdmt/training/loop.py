"""The training job: updates, validation, checkpoints, and the stored model at the end."""

import logging
import math
import shutil
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, nullcontext
from pathlib import Path

import torch

from pbdmt.batching.feed import feed
from pbdmt.batching.order import Cursor
from pbdmt.corpus.token_store import Sentences
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, atomic, remove, write_json, write_text
from pbdmt.hardware import describe_run, peak_flops
from pbdmt.objectives.base import TrainingProgress
from pbdmt.provenance import Stopwatch
from pbdmt.study.recipes import Training
from pbdmt.study.specs import DIVERGED, ModelSpec
from pbdmt.training.execution import Execution, was_asked_to_stop
from pbdmt.training.journal import Journal, Speed
from pbdmt.training.optimiser import learning_rate
from pbdmt.training.process_group import ProcessGroup, joined
from pbdmt.training.resume import Progress, ResumeState
from pbdmt.training.trainer import Trainer, Update
from pbdmt.training.tuning import adopt_trial, best_trial, note_trials
from pbdmt.training.validation import Validator

log = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 600
MAX_SKIPPED_IN_A_ROW = 10
STEPS_BETWEEN_RAISES = 1000
"""In fp16, the loss scale halves at every overflow, and doubles this often."""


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


class _DivergedError(PbdmtError):
    pass


def _count_skipped(progress: Progress, norm: float) -> None:
    if math.isfinite(norm):
        progress.skipped_in_a_row = 0
        progress.loss_scale *= 2 if progress.step % STEPS_BETWEEN_RAISES == 0 else 1
        return
    progress.skipped += 1
    progress.skipped_in_a_row += 1
    progress.loss_scale /= 2
    log.warning("Warning: skipped step %d, whose gradient is not finite.", progress.step)
    if progress.skipped_in_a_row >= MAX_SKIPPED_IN_A_ROW:
        raise _DivergedError(
            f"training diverged: the {MAX_SKIPPED_IN_A_ROW} gradients up to step {progress.step} "
            "were not finite. Lower training.learning_rate or lengthen training.warmup."
        )


def _restore(trainer: Trainer, state: ResumeState) -> Progress:
    """The leader reads the checkpoint, which knows nothing of the number of processes."""
    progress, live = Progress(), trainer.tensors()
    if trainer.group.leads and (found := state.load()):
        tensors, progress = found
        for name, tensor in live.items():
            tensor.copy_(tensors[name])
        log.info("resuming after step %d", progress.step)
    trainer.group.copy_leaders(live.values())
    return trainer.group.leaders(progress)


def _updates(
    trainer: Trainer, progress: Progress, how: Execution
) -> Iterator[tuple[Update, float, bool]]:
    """What every process does. Yields each update, its rate, and whether it must be the last."""
    spec, group, steps = trainer.spec, trainer.group, trainer.spec.own_steps
    start = progress.step + 1, Cursor(*progress.cursor)
    with closing(feed(trainer.examples, spec, *start, group.rank, group.size)) as batches:
        for step in range(progress.step + 1, steps + 1):
            rate = learning_rate(spec.training, spec.training.earlier_steps + step)
            dev = group.leaders(progress.validations[-1] if progress.validations else {})
            scale = progress.loss_scale if trainer.product_type == torch.float16 else 1.0
            own, progress.cursor = next(batches)
            update = trainer.update(
                step, own, rate, TrainingProgress((step - 1) / steps, dev), scale
            )
            progress.step, progress.tokens = step, progress.tokens + update.tokens
            progress.counts = {k: progress.counts.get(k, 0) + n for k, n in update.counts.items()}
            _count_skipped(progress, update.gradient_norm)
            late = how.must_stop() and not progress.skipped_in_a_row
            yield update, rate, (stop := group.leaders(late))
            if stop:
                return


def _lead(
    trainer: Trainer,
    progress: Progress,
    validate: Validator,
    state: ResumeState,
    journal: Journal,
    how: Execution,
) -> None:
    settings, group = trainer.spec.training, trainer.group
    watch = Stopwatch(group.device.type != "cpu", progress.seconds, group.size)
    validating, saved_at = validation_steps(settings), time.monotonic()
    for update, rate, stopping in _updates(trainer, progress, how):
        journal.step(progress, update.losses, rate, update.gradient_norm)
        if (step := progress.step) in validating:
            figures = validate()
            journal.validation(step, figures)
            progress.validations.append({"step": step, "seconds": watch.seconds, **figures})
            progress.kept = first_ranked(progress.validations, settings)
            if step in progress.kept:
                state.keep(step, trainer.model.network.state_dict())
        due = stopping or step in validating or time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES
        if due and not progress.skipped_in_a_row:  # a diverging run keeps its good checkpoints
            progress.seconds, progress.log_bytes = watch.seconds, journal.sync()
            state.save(trainer.tensors(), progress)
            saved_at = time.monotonic()
    progress.seconds = watch.seconds


def _store(
    trainer: Trainer, progress: Progress, validate: Validator, state: ResumeState, folder: Path
) -> None:
    model = trainer.model
    if progress.kept:
        model.network.load_state_dict(state.mean_of_kept(progress.kept))
    if not all(torch.isfinite(weight).all() for weight in model.network.parameters()):
        raise _DivergedError("training diverged. Lower training.learning_rate.")
    if progress.counts:
        log.info("in training: %s", ", ".join(f"{n:,} {k}" for k, n in progress.counts.items()))
    alone = [found for found in progress.validations if [found["step"]] == progress.kept]
    known = {k: v for found in alone for k, v in found.items() if k not in ("step", "seconds")}
    metrics = {
        "dev": known or validate(),
        "parameters": sum(weight.numel() for weight in model.network.parameters()),
        "steps": progress.step,
        "skipped_steps": progress.skipped,
        "averaged_steps": sorted(progress.kept),
        "tokens": progress.tokens,
        "counts": progress.counts,
        "validations": progress.validations,
    }
    run = describe_run(model.device, trainer.product_type, progress.seconds)
    made = {**run, "processes": trainer.group.size, "settings": trainer.spec.model_dump()}
    model.save(folder)
    write_json(folder / "metrics.json", metrics)
    write_json(folder / "provenance.json", made)
    shutil.copyfile(state.steps_log, folder / state.steps_log.name)


def _lengthened(spec: ModelSpec, inputs: Inputs) -> ModelSpec:
    lines = [len(Sentences.open(inputs[data.tokens], data.languages[0])) for data in spec.data]
    monolingual = sum(n for n, data in zip(lines, spec.data, strict=True) if not data.parallel)
    share = spec.sampling.monolingual_share or monolingual / sum(lines)
    return spec.model_copy(update={"training": spec.training.lengthened(share)})


def _train(
    asked: ModelSpec,
    inputs: Inputs,
    group: ProcessGroup,
    out: Path,
    state: ResumeState,
    curves: Path,
    how: Execution,
) -> None:
    spec = (
        best_trial(asked, inputs).settings.with_changes({"seed": asked.seed})
        if asked.trials
        else asked
    )
    if spec.lengthen_for_monolingual:
        spec = _lengthened(spec, inputs)
    trainer = Trainer(spec, inputs, group, how)
    progress, steps = _restore(trainer, state), spec.own_steps
    if steps:
        trainer.rehearse()
    if not group.leads:
        deque(_updates(trainer, progress, how), maxlen=0)
        return
    main = next(iter(trainer.objectives.values()))
    validate = Validator(trainer.model, spec.dev, inputs, main, spec.training.batch_tokens)
    if progress.step == 0:
        remove(curves)
    peak = peak_flops(group.device)
    speed = Speed(how.flops_per_token, peak and peak * group.size)
    with closing(Journal(state.steps_log, curves, progress, steps, speed)) as journal:
        _lead(trainer, progress, validate, state, journal, how)
    if progress.step < steps:
        reason = "when asked to stop" if was_asked_to_stop() else "before the time limit"
        log.info("saved after step %d of %d, %s", progress.step, steps, reason)
        return
    with atomic(out, folder=True) as folder:
        _store(trainer, progress, validate, state, folder)
        if asked.trials:
            note_trials(asked, inputs, folder)
    remove(state.folder)


def train(
    spec: ModelSpec,
    inputs: Inputs,
    out: Path,
    resume: Path,
    curves: Path,
    how: Execution | None = None,
) -> None:
    """Train into the folder `out`, going on from any state in `resume`, which is then removed.

    If time runs out first, there is no `out`, and the same call goes on later.
    """
    if spec.adopts_trial:
        adopt_trial(spec, inputs, out)
        return
    state, how = ResumeState(resume), how or Execution()
    with joined() as group, state.locked() if group.leads else nullcontext():
        try:
            _train(spec, how.staged(inputs), group, out, state, curves, how)
        except _DivergedError as error:
            write_text(resume / DIVERGED, f"{error}\n")
            raise
        except torch.OutOfMemoryError:
            raise PbdmtError(
                "the GPU's memory is too small. Use --config recompute=true, or lower "
                "training.batch_tokens; with update_tokens, updates keep their size."
            ) from None
