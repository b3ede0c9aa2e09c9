import json
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny import LM, PBD, TRANSFORMER

from pbdmt import PbdmtError
from pbdmt.batching import order
from pbdmt.batching.order import Cursor, cut, permuted, shuffled
from pbdmt.files import read_json
from pbdmt.networks.encoder_decoder import EncoderDecoder
from pbdmt.study.recipes import Training
from pbdmt.training import loop
from pbdmt.training.optimiser import Optimiser, learning_rate, orthogonalise
from pbdmt.training.process_group import ProcessGroup
from pbdmt.training.resume import ResumeState
from pbdmt.training.trainer import Trainer

CPU = ProcessGroup(torch.device("cpu"))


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


@given(size=st.integers(1, 3000), seed=st.integers(0, 99))
def test_the_permutation_is_one_and_any_part_of_it_can_be_had_alone(size, seed):
    whole = permuted(np.arange(size), size, (seed, 0))
    assert sorted(whole) == list(range(size))
    assert (
        permuted(np.arange(size // 2, size), size, (seed, 0)).tolist()
        == whole[size // 2 :].tolist()
    )


def test_the_permutation_looks_random_and_differs_by_epoch():
    first, second = (permuted(np.arange(5000), 5000, (1, epoch)) for epoch in (0, 1))
    correlations = np.corrcoef([np.arange(5000), first, second, np.roll(first, 1)])
    assert np.abs(correlations - np.eye(4)).max() < 0.05


@given(lengths=st.lists(st.integers(1, 60), max_size=200), tokens=st.integers(1, 300))
def test_batches_are_full_and_within_budget(lengths, tokens):
    lengths = np.array(sorted(lengths))
    runs = cut(lengths, tokens)
    assert [n for run in runs for n in lengths[run]] == lengths.tolist()
    assert all(
        len(lengths[run]) == 1 or len(lengths[run]) * lengths[run].max() <= tokens for run in runs
    )
    assert all((len(lengths[run]) + 1) * lengths[run.stop] > tokens for run in runs[:-1])


def test_an_epoch_has_each_example_once_and_any_cursor_continues_it(built, monkeypatch):
    monkeypatch.setattr(order, "WINDOW", 64)
    examples = Trainer(built.plan.specs[TRANSFORMER], built.store, CPU).examples
    stream = list(islice(shuffled(examples, 200, 1, Cursor()), 70))
    assert sorted(n for numbers, at in stream if at.epoch == 0 for n in numbers) == list(
        range(len(examples))
    )
    assert all(len(numbers) * examples.lengths(numbers).max() <= 200 for numbers, _ in stream)
    for (_, cursor), (following, _) in zip(stream, stream[1:], strict=False):  # noqa: RUF007
        assert next(shuffled(examples, 200, 1, cursor))[0].tolist() == following.tolist()


@pytest.mark.parametrize(
    ("decay", "rates"),
    [
        ("linear", [0.5, 1, 0.75, 0.5, 0.25]),
        ("inverse_sqrt", [0.5, 1, (2 / 3) ** 0.5, 0.5**0.5, 0.4**0.5]),
        ("constant", [0.5, 1, 1, 1, 1]),
    ],
)
def test_schedules(decay, rates):
    settings = Training(steps=5, batch_tokens=1, learning_rate=1, warmup=2, decay=decay)
    assert [learning_rate(settings, step) for step in range(1, 6)] == pytest.approx(rates)


@pytest.mark.parametrize(("kind", "tolerance"), [("adamw", 1e-6), ("muon", 1e-3)])
def test_the_optimiser_equals_torchs(kind, tolerance):
    """torch's Muon works in bf16, hence its tolerance; three steps move a weight by about 0.005."""
    ours, theirs = EncoderDecoder(tiny.network(), 30), EncoderDecoder(tiny.network(), 30)
    theirs.load_state_dict(ours.state_dict())
    settings = Training(
        steps=3, batch_tokens=1, learning_rate=0.01, optimiser=kind, weight_decay=0.5
    )
    named = dict(theirs.named_parameters())
    hidden = [
        n for n, p in named.items() if kind == "muon" and p.ndim == 2 and "embeddings" not in n
    ]
    groups = [
        {"params": [p], "weight_decay": 0.5 * (p.ndim == 2)}
        for n, p in named.items()
        if n not in hidden
    ]
    plain = [torch.optim.AdamW(groups, lr=0.01, betas=(0.9, 0.98))]
    if hidden:
        plain.append(
            torch.optim.Muon(
                [named[n] for n in hidden],
                lr=0.01,
                weight_decay=0.5,
                adjust_lr_fn="match_rms_adamw",
            )
        )
    optimiser = Optimiser(ours, settings, torch.float32)
    for scale in (1e-3, 1, 1e-2):  # the second is clipped
        for own, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            other.grad = scale * torch.randn_like(other)
            own.grad = 7 * other.grad
        norm = torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        assert optimiser.step(0.01, tokens=7) == pytest.approx(float(norm), rel=1e-5)
        for other in plain:
            other.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=tolerance, rtol=0)


def test_orthogonalising_flattens_the_singular_values():
    values = torch.linalg.svdvals(
        orthogonalise(torch.randn(3, 16, 40) * torch.logspace(0, 1, 16)[:, None])
    )
    assert 0.6 < values.min() < values.max() < 1.25


def test_orthogonalising_drops_a_dead_units_subnormal_momentum_and_nothing_else():
    momentum = torch.randn(3, 16, 40) * torch.logspace(-4, -10, 40)
    momentum[..., -10:] = 1e-41
    update = orthogonalise(momentum)
    assert not update[..., -10:].any()
    assert update[..., :-10].all()


def test_accumulating_equals_one_large_batch(built):
    spec = built.plan.specs[PBD].with_changes(
        {"network": {"dropout": 0.0}, "training": {"clip_norm": 0}}
    )
    found = []
    for groups in ([np.arange(12)], [np.arange(2), np.arange(2, 12)]):
        trainer = Trainer(spec, built.store, CPU)
        losses, norm, *_ = trainer.update(
            1, [trainer.examples.batch(group) for group in groups], 0.01
        )
        found.append(
            (losses, norm, {n: t for n, t in trainer.optimiser.state.items() if n.endswith("mean")})
        )
    torch.testing.assert_close(*found, rtol=1e-4, atol=1e-6)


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


@pytest.mark.parametrize(
    "reorder", [lambda tokens: tokens[:-5], lambda tokens: tokens[:9] + tokens[:8:-1]]
)
@pytest.mark.parametrize("role", ["teacher", "parent"])
def test_another_vocabulary_is_refused_even_at_the_same_size(built, reorder, role):
    from pbdmt.corpus.vocabulary import Vocabulary
    from pbdmt.networks.stored import Model

    name = LM if role == "teacher" else TRANSFORMER
    original = Model.load(built.store[name])
    other = Vocabulary(reorder(original.source.tokens), original.source.segmenter)
    Model.new(original.config, other, other).save(Path.cwd())
    spec = built.plan.specs[PBD].with_changes(
        {"initialise": [{"model": name}]} if role == "parent" else {}
    )
    with pytest.raises(PbdmtError, match="ids mean different tokens"):
        Trainer(spec, {**built.store, name: Path.cwd()}, CPU)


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
