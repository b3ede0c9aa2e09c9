"""Whole runs: resuming, bad gradients, the choice of weights, and copied and frozen parts."""

import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny import LM, PBD, TRANSFORMER
from training.helpers import gradient, make_trainer

from pbdmt import PbdmtError
from pbdmt.files.versioned import read_json
from pbdmt.training import divergence, loop
from pbdmt.training.resume import Progress, ResumeState
from pbdmt.training.trainer import Trainer


class Killed(BaseException):
    pass


@pytest.fixture
def run(built, monkeypatch):
    """Train a changed model of the tiny study into a folder, perhaps dying before a step."""

    def run(out, name=TRANSFORMER, die_at=None, before=None, built=built, **changes):
        update = Trainer.update

        def watched(trainer, step, *rest):
            if step == die_at:
                raise Killed
            if before:
                before(trainer, step)
            return update(trainer, step, *rest)

        with monkeypatch.context() as patch:
            patch.setattr(Trainer, "update", watched)
            spec = built.plan.specs[name].with_changes(changes)
            loop.train(spec, built.store, Path(out), Path(f"{out}.resume"), Path(f"{out}.curves"))
        return load_file(Path(out, "model.safetensors"))

    return run


def assert_identical(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


LONG = {
    "steps": 12,
    "accumulate": 3,
    "validations": 3,
    "select": "loss",
    "average": 2,
    "optimiser": "muon",
}
"""36 batches, so past the end of an epoch."""


@pytest.mark.parametrize(
    "name", ["pbd-mt", "multi-distillation", "cbbgca-en-qaa", "pbd-nat-en-qaa"]
)
def test_resuming_keeps_substitution_sampling_schedules_and_counts(run, whole, name):
    settings = {"built": whole, "training": {"steps": 18, "accumulate": 2, "validations": 3}}
    straight = run("straight", name, **settings)
    with pytest.raises(Killed):
        run("broken", name, die_at=whole.plan.specs[name].training.own_steps * 2, **settings)
    assert_identical(run("broken", name, **settings), straight)
    counts = [read_json(Path(out, "metrics.json"))["counts"] for out in ("straight", "broken")]
    assert counts[0] == counts[1]
    assert ("unalignable_pairs" in counts[0]) == ("nat" in name)


@pytest.mark.parametrize("name", [PBD, LM])
def test_a_resumed_run_is_bit_identical_and_logs_each_step_once(run, name):
    straight = run("straight", name, training=LONG)
    for step in (6, 11):
        with pytest.raises(Killed):
            run("broken", name, die_at=step, training=LONG)
    assert not Path("broken").exists()
    resumed_at = []
    assert_identical(
        run("broken", name, before=lambda _, step: resumed_at.append(step), training=LONG), straight
    )
    assert resumed_at[0] == 9
    assert Path("broken/steps.jsonl").read_text() == Path("straight/steps.jsonl").read_text()
    assert not Path("broken.resume").exists()
    curves = EventAccumulator("broken.curves").Reload()
    assert [point.step for point in curves.Scalars("train/gradient_norm")] == list(range(1, 13))
    assert [point.step for point in curves.Scalars("dev/loss")] == [4, 8, 12]


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def test_a_cut_checkpoint_falls_back_with_a_warning(run, caplog):
    with pytest.raises(Killed):
        run("broken", die_at=10, training=LONG)
    halve(Path("broken.resume/step-8.safetensors"))
    assert_identical(run("broken", training=LONG), run("straight", training=LONG))
    assert "step-8.safetensors is damaged" in caplog.text


def test_it_never_restarts_from_zero_in_silence(run):
    with pytest.raises(Killed):
        run("broken", die_at=5, training=LONG)
    halve(Path("broken.resume/step-4.safetensors"))
    with pytest.raises(PbdmtError, match=r"every checkpoint is damaged. Delete broken.resume"):
        run("broken", training=LONG)


def test_a_second_trainer_is_refused(run):
    holder = (
        "from fcntl import *; lockf(f := open('model.resume/lock', 'w'), LOCK_EX); input('\\n')"
    )
    Path("model.resume").mkdir()
    command = [sys.executable, "-c", holder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(PbdmtError, match="another process is training"):
            run("model")
        other.communicate(b"\n")


def poison(when):
    def before(trainer, step):
        if when(step):
            weight = trainer.model.network.embeddings["shared"]
            weight.grad = torch.full_like(weight, torch.nan)

    return before


def test_one_bad_gradient_is_skipped_and_counted(run):
    weights = run("model", before=poison(lambda step: step == 3))
    assert all(weight.isfinite().all() for weight in weights.values())
    assert read_json(Path("model/metrics.json"))["skipped_steps"] == 1


def test_a_streak_of_bad_gradients_stops_and_keeps_the_last_good_checkpoint(run):
    with pytest.raises(PbdmtError, match=r"diverged.*step 14.*learning_rate"):
        run(
            "model",
            before=poison(lambda step: step >= 5),
            training={"steps": 20, "validations": 10},
        )
    tensors, progress = ResumeState(Path("model.resume")).load()
    assert progress.step == 4
    assert all(tensor.isfinite().all() for tensor in tensors.values())


def test_fp16_with_scaling_gives_the_gradient_and_an_overflow_halves_the_scale(whole, monkeypatch):
    half, full = (
        make_trainer("cpu", whole, "pbd-mt", network={"dropout": 0.0}, training={"precision": p})
        for p in ("fp16", "fp32")
    )
    wanted = gradient(full)
    assert (gradient(half, 64.0) - wanted).norm() < 0.03 * wanted.norm()
    scales = []
    update = Trainer.update

    def overflow_at_step_2(trainer, step, batches, rate, progress, loss_scale):
        scales.append(loss_scale)
        return update(trainer, step, batches, rate, progress, 1e9 if step == 2 else loss_scale)

    monkeypatch.setattr(Trainer, "update", overflow_at_step_2)
    monkeypatch.setattr(divergence, "STEPS_BETWEEN_RAISES", 4)
    loop.train(half.spec, whole.store, Path("out"), Path("resume"), Path("curves"))
    assert scales == [64, 64, 32, 32, 64, 64, 64, 64, 128]
    assert read_json(Path("out/metrics.json"))["skipped_steps"] == 1


@pytest.mark.parametrize(
    ("select", "average", "steps"), [("last", 2, [3, 4]), ("loss", 1, [2]), ("bleu", 2, [1, 3])]
)
def test_the_stored_weights_are_the_mean_of_the_selected(run, monkeypatch, select, average, steps):
    figures, seen = iter([(5, 9), (1, 2), (3, 8), (4, 1), (0, 0)]), []

    def validate(validator):
        seen.append({name: w.clone() for name, w in validator.model.network.state_dict().items()})
        return dict(zip(("loss", "bleu"), next(figures), strict=True))

    monkeypatch.setattr(loop.Validator, "__call__", validate)
    stored = run(
        "model", training={"steps": 4, "validations": 4, "select": select, "average": average}
    )
    torch.testing.assert_close(
        stored, {n: sum(seen[s - 1][n] for s in steps) / average for n in stored}
    )


def test_training_that_no_longer_improves_stops_with_its_best_weights(run, monkeypatch):
    def with_losses(*losses):
        figures = iter(losses)
        monkeypatch.setattr(loop.Validator, "__call__", lambda _: {"loss": next(figures)})

    schedule = {"decay": "constant", "select": "loss"}
    patient = {**schedule, "steps": 9, "validations": 9, "patience": 2}
    with_losses(3, 2, 4, 5)
    with pytest.raises(Killed):
        run("early", die_at=4, training=patient)
    stopped = run("early", training=patient)
    assert read_json(Path("early/metrics.json"))["steps"] == 4
    with_losses(3, 2)
    assert_identical(stopped, run("short", training={**schedule, "steps": 2, "validations": 2}))


def test_copied_and_frozen_parts_stay_bit_identical_and_the_rest_moves(run, built):
    parts = ["encoder.*", "embeddings.*", "!*.norm.*"]
    changes = {"initialise": [{"model": PBD, "parts": parts}], "freeze": parts}
    child = run("child", **changes, training={"weight_decay": 0.5, "average": 2})
    parent = load_file(built.store[PBD] / "model.safetensors")
    same = {name for name in child if torch.equal(child[name], parent[name])}
    assert same == {
        name for name in child if not name.startswith("decoder") and ".norm." not in name
    }


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"freeze": ["encodr.*"]}, r"'encodr.\*' matches no parameter. Try one of: decoder"),
        ({"freeze": ["*"]}, "nothing to train"),
        ({"initialise": [{"model": LM}]}, f"from {LM}: it has no encoder.layers.1"),
    ],
)
def test_parts_that_do_not_fit_are_refused(run, changes, message):
    with pytest.raises(PbdmtError, match=message):
        run("model", **changes)


def test_the_step_log_names_each_loss(built):
    first = json.loads((built.store[PBD] / "steps.jsonl").read_text().splitlines()[0])
    assert list(first) == [
        "step",
        "translation",
        "encoder_pbd",
        "decoder_pbd",
        "learning_rate",
        "gradient_norm",
    ]


def test_a_run_in_another_precision_leaves_the_loss_scale_alone():
    progress = Progress()
    for progress.step in range(1, 30_001):
        norm = math.inf if progress.step == 5 else 1.0
        divergence.note_gradient(progress, norm, is_fp16=False)
    assert progress.loss_scale == Progress().loss_scale


def test_a_loss_scale_that_is_far_too_high_comes_down_before_training_counts_as_diverged():
    progress = Progress(loss_scale=2.0**36)
    for _ in range(36):
        divergence.note_gradient(progress, math.inf, is_fp16=True)
    assert progress.loss_scale == 1
    with pytest.raises(PbdmtError, match="diverged: the 37 gradients"):
        divergence.note_gradient(progress, math.inf, is_fp16=True)
