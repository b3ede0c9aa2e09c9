"""Training on a GPU, and what of that the meta device can check without one."""

from pathlib import Path
from typing import get_args

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from training.helpers import NO_DROPOUT, gradient, make_trainer, spread_batch

from pbdmt import Translator
from pbdmt.files.versioned import read_json
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import TrainingProgress
from pbdmt.study.settings.cluster import FastPath, Placement
from pbdmt.training import loop
from pbdmt.training.check import check
from pbdmt.training.execution import Execution

NEVER_WAIT = [
    "lm",
    "pbd-mt",
    "multi-distillation",
    "partial-20-en-qaa",
    "multi-300k-en-qaa",
    "mask-predict-en-qaa",
]


needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU and `-m gpu`")


@pytest.mark.parametrize("name", NEVER_WAIT)
@pytest.mark.filterwarnings("ignore:.*meta")
def test_a_pass_reads_nothing_back_from_the_device(whole, name):
    """A meta tensor has no values, so any operation that would wait for a GPU fails on one."""
    assert gradient(make_trainer("meta", whole, name)).is_meta
    with pytest.raises((RuntimeError, NotImplementedError)):
        gradient(make_trainer("meta", whole, "cbbgca-en-qaa"))


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("name", NEVER_WAIT)
def test_a_gpu_pass_never_waits_and_needs_no_unfused_attention(whole, name):
    trainer = make_trainer("cuda", whole, name, training={"precision": "auto"})
    batch = spread_batch(trainer)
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
        gradient(make_trainer(d, whole, name, network=NO_DROPOUT)).cpu() for d in ("cuda", "cpu")
    ]
    assert (found[0] - found[1]).norm() < 1e-3 * found[1].norm()
    if name != "lm":
        models = (Model.load(whole.store[name], torch.device(d)) for d in ("cuda", "cpu"))
        outputs = [
            Translator(m, exact=True).translate(["The dog waits."], source="en", target="qaa")
            for m in models
        ]
        assert outputs[0] == outputs[1]


@pytest.mark.gpu
@needs_gpu
def test_a_gpu_decodes_in_16_bits_nearly_as_in_32(demo):
    fast, exact = (Translator.load(demo.model, exact=each) for each in (False, True))
    assert fast.score(demo.source, demo.reference) == pytest.approx(
        exact.score(demo.source, demo.reference), abs=0.02
    )
    same = map(str.__eq__, fast.translate(demo.source), exact.translate(demo.source))
    assert sum(same) > 0.95 * len(demo.source)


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
    ours = make_trainer(
        "cuda", whole, "pbd-mt", how, network=NO_DROPOUT, training={"precision": precision}
    )
    plain = make_trainer("cpu", whole, "pbd-mt", network=NO_DROPOUT, training={"precision": "fp32"})
    wanted = gradient(plain)
    assert (gradient(ours, 64.0).cpu() - wanted).norm() < error * wanted.norm()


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
