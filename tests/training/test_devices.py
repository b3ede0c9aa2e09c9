"""What GPUs need, checked without one where that can be done."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import tiny
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from pbdmt import PbdmtError, Translator
from pbdmt.batching.order import every_batch
from pbdmt.files import claim, read_json
from pbdmt.hardware import own_gpus
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import TrainingProgress
from pbdmt.study.placement import FastPath, Placement
from pbdmt.training import loop
from pbdmt.training.check import check
from pbdmt.training.execution import Execution
from pbdmt.training.journal import Speed
from pbdmt.training.process_group import ProcessGroup
from pbdmt.training.trainer import Trainer

NEVER_WAIT = [
    "lm",
    "pbd-mt",
    "multi-distillation",
    "partial-20-en-qaa",
    "multi-300k-en-qaa",
    "mask-predict-en-qaa",
]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU and `-m gpu`")


def trainer_on(device, whole, name, how=None, **changes):
    spec = whole.plan.specs[name].with_changes(changes)
    return Trainer(spec, whole.store, ProcessGroup(torch.device(device)), how)


def some(examples):
    return examples.batch(np.linspace(0, len(examples) - 1, 12, dtype=int))


def gradients(trainer, scale=1.0):
    torch.manual_seed(0)
    trainer.backward(trainer._alone, some(trainer.examples), TrainingProgress(), scale)
    found = [weight.grad.flatten() for weight in trainer.model.network.parameters()]
    return torch.cat(found) / scale


@pytest.mark.parametrize("name", NEVER_WAIT)
@pytest.mark.filterwarnings("ignore:.*meta")
def test_a_pass_reads_nothing_back_from_the_device(whole, name):
    """A meta tensor has no values, so any operation that would wait for a GPU fails on one."""
    assert gradients(trainer_on("meta", whole, name)).is_meta
    with pytest.raises((RuntimeError, NotImplementedError)):
        gradients(trainer_on("meta", whole, "cbbgca-en-qaa"))


def test_recomputing_changes_no_gradient(whole):
    calls = []
    plain = trainer_on("cpu", whole, "pbd-mt")
    other = trainer_on("cpu", whole, "pbd-mt", Execution(recompute=True))
    other.model.network.decoder.layers[0].self_attention.register_forward_hook(
        lambda *_: calls.append(1)
    )
    torch.testing.assert_close(gradients(other), gradients(plain))
    assert len(calls) == 2


def test_fp16_with_scaling_gives_the_gradient_and_an_overflow_halves_the_scale(whole, monkeypatch):
    half, full = (
        trainer_on("cpu", whole, "pbd-mt", network={"dropout": 0.0}, training={"precision": p})
        for p in ("fp16", "fp32")
    )
    wanted = gradients(full)
    assert (gradients(half, 64.0) - wanted).norm() < 0.03 * wanted.norm()
    scales, update = [], Trainer.update
    monkeypatch.setattr(
        Trainer,
        "update",
        lambda *a: scales.append(a[-1]) or update(*a[:-1], 1e9 if a[1] == 2 else a[-1]),
    )
    monkeypatch.setattr(loop, "STEPS_BETWEEN_RAISES", 4)
    loop.train(half.spec, whole.store, Path("out"), Path("resume"), Path("curves"))
    assert scales == [64, 64, 32, 32, 64, 64, 64, 64, 128]
    assert read_json(Path("out/metrics.json"))["skipped_steps"] == 1


def test_the_heaviest_batch_comes_first_and_covers_both_sides(monkeypatch):
    Path("en").write_text("".join(f"a {n}\n" for n in range(1000)) + "b\n")
    Path("qaa").write_text("".join(f"c {n}\n" for n in range(1000)) + "d e " * 60 + "\n")
    corpora = {"train": {"generated": None, "files": {"en": "en", "qaa": "qaa"}}}
    project = tiny.project(corpora=corpora, cleaning={"max_ratio": 99})
    spec, store = (
        project.plan.specs[tiny.TRANSFORMER],
        tiny.build(project, *project.plan.inputs(tiny.TRANSFORMER)),
    )
    examples = Trainer(spec, store, ProcessGroup(torch.device("cpu"))).examples
    heaviest = examples.heaviest(200)
    for batch in every_batch(examples, 200):
        for real, made_up in ((batch.source, heaviest.source), (batch.target, heaviest.target)):
            assert real.layout.real.numel() <= len(made_up.tokens)
            assert real.layout.real.shape[1] <= made_up.layout.real.shape[1]

    def full(trainer, module, batch, *_):
        assert len(batch.target.tokens) == len(heaviest.target.tokens)
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Trainer, "backward", full)
    with pytest.raises(PbdmtError, match="recompute=true"):
        tiny.build(project, tiny.TRANSFORMER)


HOLDER = """
import os, sys, torch
torch.cuda.device_count = lambda: 3
from pbdmt.hardware import own_gpus
with own_gpus(2):
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


def test_jobs_share_out_the_gpus_and_wait_for_them(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,7")
    monkeypatch.setenv("SLURM_JOB_ID", f"test{os.getpid()}")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        assert other.stdout.readline() == b"4,5\n"
        with own_gpus(1):
            assert os.environ["CUDA_VISIBLE_DEVICES"] == "7"
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,7")
        waits, sleep = [], time.sleep
        monkeypatch.setattr(
            time, "sleep", lambda s: (waits.append(s), other.stdin.close(), sleep(s))
        )
        with own_gpus(None) as count:
            assert (count, os.environ["CUDA_VISIBLE_DEVICES"], waits[0] > 0) == (3, "4,5,7", True)


SHARER = """
import pathlib, sys
from pbdmt.files import claim
with claim(pathlib.Path("locks"), ["a", "b"], 1, float(sys.argv[1])) as mine:
    print(*mine, flush=True)
    sys.stdin.read()
"""


def test_small_jobs_share_the_gpus_in_turn_and_a_large_one_waits_for_a_whole_one(monkeypatch):
    with ExitStack() as stack:
        sharers, taken = [], []
        for _ in range(4):
            command = [sys.executable, "-c", SHARER, "0.5"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            sharers.append(stack.enter_context(subprocess.Popen(command, **pipes)))
            taken.append(sharers[-1].stdout.readline().strip())
        assert taken == [b"a", b"b", b"a", b"b"]
        leaving = [sharers[0], sharers[1], sharers[3]]
        monkeypatch.setattr(time, "sleep", lambda _: leaving.pop(0).communicate())
        with claim(Path("locks"), ["a", "b"], 1) as mine:
            assert (mine, leaving) == (["b"], [])


def test_only_jobs_of_small_models_share_a_gpu():
    assert tiny.project().gpu_share(tiny.PBD) == 1
    large_teacher = {"network": {"width": 2048}}
    project = tiny.project({"jobs_per_gpu": 8}, language_model=large_teacher)
    names = tiny.TRANSFORMER, "ablation.pbd-mt.en-qaa.seed1", tiny.LM, tiny.PBD
    assert list(map(project.gpu_share, names)) == [1 / 8, 1 / 8, 1, 1]


def test_the_log_shows_mfu_where_the_peak_is_known():
    assert Speed(1e9, 4e14).describe(1e5) == "100000 tokens/s, MFU 25%"
    assert Speed(1e6, None).describe(1e4) == "10000 tokens/s, 10 GFLOP/s"


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("name", NEVER_WAIT)
def test_a_gpu_pass_never_waits_and_needs_no_unfused_attention(whole, name):
    trainer = trainer_on("cuda", whole, name, training={"precision": "auto"})
    batch = some(trainer.examples)
    trainer.backward(trainer._alone, batch, TrainingProgress(), 1.0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.FLASH_ATTENTION]):
            losses = trainer.backward(trainer._alone, batch, TrainingProgress(), 1.0)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(loss.total.isfinite() for loss in losses.values())


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("name", [*NEVER_WAIT, "cbbgca-en-qaa", "pbd-nat-en-qaa"])
def test_a_gpu_computes_what_a_cpu_does(whole, name):
    found = [
        gradients(trainer_on(d, whole, name, network={"dropout": 0.0})).cpu()
        for d in ("cuda", "cpu")
    ]
    assert (found[0] - found[1]).norm() < 1e-3 * found[1].norm()
    if name != "lm":
        models = (Model.load(whole.store[name], torch.device(d)) for d in ("cuda", "cpu"))
        outputs = [
            Translator(m).translate(["The dog waits."], source="en", target="qaa") for m in models
        ]
        assert outputs[0] == outputs[1]


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize(
    ("precision", "how", "error"),
    [
        ("bf16", Execution(), 0.15),
        ("fp16", Execution(), 0.03),
        ("fp32", Execution(recompute=True), 1e-3),
        ("fp32", Execution(compile=True), 1e-3),
        *(("fp16", Execution(fast_paths=[path]), 0.03) for path in get_args(FastPath)),
        ("fp16", Execution(compile=True, fast_paths=get_args(FastPath)), 0.03),
    ],
    ids=["bf16", "fp16", "recompute", "compile", *get_args(FastPath), "all"],
)
def test_each_way_of_running_on_a_gpu_gives_the_gradient(whole, precision, how, error):
    still = {"dropout": 0.0}
    ours = trainer_on(
        "cuda", whole, "pbd-mt", how, network=still, training={"precision": precision}
    )
    plain = trainer_on("cpu", whole, "pbd-mt", network=still, training={"precision": "fp32"})
    wanted = gradients(plain)
    assert (gradients(ours, 64.0).cpu() - wanted).norm() < error * wanted.norm()


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_a_run_that_stops_on_a_gpu_goes_on_to_the_same_losses(whole, optimiser):
    spec = whole.plan.specs["pbd-mt"].with_changes({"training": {"optimiser": optimiser}})

    def run(out, how=None):
        loop.train(spec, whole.store, Path(out), Path(f"{out}.resume"), Path("curves"), how)

    run("broken", Execution(stop_at=1))
    assert not Path("broken").exists()
    run("broken")
    run("whole")
    first, second = (read_json(Path(out, "metrics.json")) for out in ("broken", "whole"))
    assert first["dev"]["loss"] == pytest.approx(second["dev"]["loss"], rel=1e-4)
    assert read_json(Path("broken/provenance.json"))["device"] == "gpu"


@pytest.mark.gpu
@needs_gpu
def test_the_check_starts_nccl_under_torchrun(caplog):
    caplog.set_level("INFO", "pbdmt")
    check(Path.cwd(), Placement(1, 1, promised=True))
    assert torch.cuda.get_device_name() in caplog.text
