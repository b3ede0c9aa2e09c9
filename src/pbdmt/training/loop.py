"""The training loop: updates in every process, and validation and checkpoints in the main one."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import torch

from pbdmt.batching.feed import feed
from pbdmt.batching.order import Cursor
from pbdmt.corpus.subwords.token_store import Sentences
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.files.writing import atomic, remove, write_text
from pbdmt.hardware import peak_flops
from pbdmt.objectives.base import TrainingProgress
from pbdmt.provenance import Stopwatch
from pbdmt.study.choosing import has_stopped_improving
from pbdmt.study.specs.models import DIVERGED, ModelSpec
from pbdmt.training.divergence import DivergedError, note_gradient
from pbdmt.training.execution import Ending, Execution, was_asked_to_stop
from pbdmt.training.journal import Journal, Speed
from pbdmt.training.optimiser import learning_rate
from pbdmt.training.process_group import ProcessGroup, join_process_group
from pbdmt.training.resume import Progress, ResumeState
from pbdmt.training.scratch import staged
from pbdmt.training.selection import selected_steps, store_final_model, validation_steps
from pbdmt.training.trainer import Trainer, Update
from pbdmt.training.validation import Validator

log = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 600


def _monolingual_share(spec: ModelSpec, inputs: Inputs) -> float:
    if spec.sampling.monolingual_share:
        return spec.sampling.monolingual_share
    all_lines = 0
    monolingual_lines = 0
    for data in spec.data:
        lines = len(Sentences.open(inputs[data.tokens], data.languages[0]))
        all_lines += lines
        if not data.parallel:
            monolingual_lines += lines
    return monolingual_lines / all_lines


def _marked_share(spec: ModelSpec, inputs: Inputs) -> float:
    """The share of the examples that repeat a pair with markers."""
    counts = [read_json(inputs[data.tokens] / "counts.json") for data in spec.data]
    return float(
        sum(each.get("marked", 0) for each in counts) / sum(each["kept"] for each in counts)
    )


def _with_steps_for_data(spec: ModelSpec, inputs: Inputs) -> ModelSpec:
    """Further examples get further updates, so that the real pairs keep their passes."""
    if not spec.data:
        return spec
    training = spec.training.lengthened(_marked_share(spec, inputs))
    if spec.lengthen_for_monolingual:
        training = training.lengthened(_monolingual_share(spec, inputs))
    return spec.with_changes(training=training)


def _restore(trainer: Trainer, state: ResumeState) -> Progress:
    """Go on from the last checkpoint, if there is one.

    The main process reads it and tells the others, so any number of processes can resume it.
    """
    progress = Progress()
    tensors = trainer.tensors()
    checkpoint = state.load() if trainer.group.is_main else None
    if checkpoint:
        saved_tensors, progress = checkpoint
        for name, tensor in tensors.items():
            tensor.copy_(saved_tensors[name])
        log.info("resuming after step %d", progress.step)
    trainer.group.broadcast_tensors(tensors.values())
    return trainer.group.broadcast_object(progress)


class _Step(NamedTuple):
    update: Update
    learning_rate: float
    is_stopping: bool
    """Whether a signal or the time limit makes it the last for now."""


def _run_updates(trainer: Trainer, progress: Progress) -> Iterator[_Step]:
    """Make the remaining updates, keeping `progress` up to date. Every process runs this."""
    spec = trainer.spec
    group = trainer.group
    is_fp16 = trainer.product_type == torch.float16
    first_step = progress.step + 1
    cursor = Cursor(*progress.cursor)
    batches = feed(trainer.examples, spec, first_step, cursor, group.rank, group.size)
    with closing(batches):
        for step in range(first_step, spec.own_steps + 1):
            # Stopping and some objectives follow the development figures, which only the main
            # process has.
            latest_dev = progress.validations[-1] if progress.validations else {}
            is_done = has_stopped_improving(progress.validations, spec.training)
            latest_dev, is_done = group.broadcast_object((latest_dev, is_done))
            if is_done:
                log.info("stopping after step %d, since it no longer improves", progress.step)
                return
            so_far = TrainingProgress(done=(step - 1) / spec.own_steps, dev=latest_dev)
            rate = learning_rate(spec.training, spec.training.earlier_steps + step)
            loss_scale = progress.loss_scale if is_fp16 else 1.0
            micro_batches, progress.cursor = next(batches)

            update = trainer.update(step, micro_batches, rate, so_far, loss_scale)

            progress.step = step
            progress.tokens += update.tokens
            for event, count in update.counts.items():
                progress.counts[event] = progress.counts.get(event, 0) + count
            note_gradient(progress, update.gradient_norm, is_fp16)
            # The main process decides, so that all stop after the same update.
            wants_to_stop = trainer.execution.must_stop() and progress.is_fit_to_save
            is_stopping = group.broadcast_object(wants_to_stop)
            yield _Step(update, rate, is_stopping)
            if is_stopping:
                return


def _run_main_process(
    trainer: Trainer, progress: Progress, validate: Validator, state: ResumeState, journal: Journal
) -> None:
    """Make the updates, and between them log, validate and save."""
    settings = trainer.spec.training
    on_gpu = trainer.group.device.type != "cpu"
    watch = Stopwatch(on_gpu, progress.seconds, trainer.group.size)
    steps_to_validate = validation_steps(settings)
    saved_at = time.monotonic()
    for update, rate, is_stopping in _run_updates(trainer, progress):
        step = progress.step
        journal.step(progress, update.losses, rate, update.gradient_norm)

        if step in steps_to_validate:
            figures = validate()
            journal.validation(step, figures)
            progress.validations.append({"step": step, "seconds": watch.seconds, **figures})
            progress.kept = selected_steps(progress.validations, settings)
            if step in progress.kept:
                state.keep(step, trainer.model.network.state_dict())

        is_overdue = time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES
        wants_checkpoint = is_stopping or is_overdue or step in steps_to_validate
        if wants_checkpoint and progress.is_fit_to_save:
            progress.seconds = watch.seconds
            progress.log_bytes = journal.sync()
            state.save(trainer.tensors(), progress)
            saved_at = time.monotonic()
    progress.seconds = watch.seconds


def _open_journal(trainer: Trainer, progress: Progress, steps_log: Path, curves: Path) -> Journal:
    if progress.step == 0:
        remove(curves)  # those of an earlier attempt
    peak = peak_flops(trainer.group.device)
    if peak is not None:
        peak *= trainer.group.size
    speed = Speed(trainer.execution.flops_per_token, peak)
    return Journal(steps_log, curves, progress, trainer.spec.own_steps, speed)


def _train(
    planned: ModelSpec,
    inputs: Inputs,
    group: ProcessGroup,
    out: Path,
    state: ResumeState,
    curves: Path,
    execution: Execution,
    notes: Mapping[str, Mapping[str, Any]],
) -> Ending | None:
    spec = _with_steps_for_data(planned, inputs)
    trainer = Trainer(spec, inputs, group, execution)
    progress = _restore(trainer, state)
    if spec.own_steps:
        trainer.try_heaviest_batch()

    if not group.is_main:
        for _ in _run_updates(trainer, progress):
            pass
        return None

    main_objective = next(iter(trainer.objectives.values()))
    batch_tokens = spec.training.batch_tokens
    validate = Validator(trainer.model, spec.dev, inputs, main_objective, batch_tokens)
    with closing(_open_journal(trainer, progress, state.steps_log, curves)) as journal:
        _run_main_process(trainer, progress, validate, state, journal)

    has_steps_left = progress.step < spec.own_steps
    if has_steps_left and not has_stopped_improving(progress.validations, spec.training):
        ending = Ending.ASKED_TO_STOP if was_asked_to_stop() else Ending.TIME_LIMIT
        log.info("saved after step %d of %d, %s", progress.step, spec.own_steps, ending)
        return ending
    with atomic(out, folder=True) as folder:
        store_final_model(trainer, progress, validate, state, folder)
        for name, content in notes.items():
            write_json(folder / name, content)
    remove(state.folder)
    return Ending.FINISHED


def train(
    spec: ModelSpec,
    inputs: Inputs,
    out: Path,
    resume: Path,
    curves: Path,
    how: Execution | None = None,
    notes: Mapping[str, Mapping[str, Any]] | None = None,
) -> Ending | None:
    """Train into the folder `out`, going on from any state in `resume`, which is then removed.

    If time runs out first, there is no `out`, and the same call goes on later. Only the main
    process knows how training ended, and the others return None. `notes` are further JSON files
    for the model's folder.
    """
    execution = how or Execution()
    state = ResumeState(resume)
    with join_process_group() as group:
        lock = state.locked() if group.is_main else nullcontext()
        with lock, staged(inputs, execution.scratch) as local_inputs:
            try:
                return _train(spec, local_inputs, group, out, state, curves, execution, notes or {})
            except DivergedError as error:
                write_text(resume / DIVERGED, f"{error}\n")
                raise
            except torch.OutOfMemoryError:
                raise PbdmtError(
                    "the GPU's memory is too small. Use --config recompute=true, or lower "
                    "training.batch_tokens; with update_tokens, updates keep their size."
                ) from None
