"""Training on a GPU, and what of that the meta device can check without one."""

import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest
import tiny
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from training.helpers import NO_DROPOUT, gradient, make_trainer, spread_batch

from pbdmt import Translator
from pbdmt.files.versioned import read_json
from pbdmt.networks.stored import Model
from pbdmt.objectives.base import TrainingProgress
from pbdmt.study.settings.cluster import FastPath, Placement
from pbdmt.study.specs.models import ModelSpec
from pbdmt.training import loop
from pbdmt.training.check import check
from pbdmt.training.execution import Execution
from pbdmt.training.process_group import ProcessGroup
from pbdmt.training.random_text import with_random_inputs
from pbdmt.training.trainer import Trainer
from pbdmt.workflow.project import Project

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


class OneDevice(TorchDispatchMode):
    """Refuse what CUDA would. Where the meta device has no value to give, any will do."""

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        aten = torch.ops.aten
        tensors = [each for each in tree_leaves((arguments, keywords)) if torch.is_tensor(each)]
        devices = {each.device.type for each in tensors if each.ndim}
        kind = operation.overloadpacket
        if kind in (aten.index, aten.index_put, aten.index_put_) and arguments[0].is_meta:
            values = arguments[2:3]  # the indices may be on the host
            devices = {"meta", *(each.device.type for each in values if each.ndim)}
        if kind in (aten._ctc_loss, aten._ctc_loss_backward):
            log_p = next(each for each in tensors if each.ndim == 3)
            if kind is aten._ctc_loss_backward:
                return torch.empty_like(log_p)
            assert arguments[1].is_meta  # the labels. CUDA takes the lengths from either device
            return log_p.new_empty(log_p.shape[1]), log_p.new_empty(1, 1, 1)
        assert len(devices) < 2 or kind is aten.copy_, f"{operation} mixes host and device"
        if kind is aten._local_scalar_dense and arguments[0].is_meta:
            return 1
        if kind is aten._to_copy and arguments[0].is_meta and str(keywords.get("device")) == "cpu":
            return torch.ones(arguments[0].shape, dtype=arguments[0].dtype)
        return operation(*arguments, **(keywords or {}))


@pytest.mark.filterwarnings("ignore:.*meta")
def test_no_kind_of_model_mixes_host_and_device_tensors(built, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.fx.experimental._config, "meta_nonzero_assume_all_nonzero", True)
    monkeypatch.setattr("pbdmt.training.random_text.SENTENCES", 200)
    kinds = {}
    for model in Project.load({"study": "demo"}).plan.of_kind(ModelSpec):
        spec = model.spec
        noises = {type(data.noise) for data in spec.data}
        losses = {
            (each.kind, bool(getattr(each, "mask_ratio", 0))) for each in spec.objectives.values()
        }
        if spec.data:
            kinds.setdefault(frozenset({*noises, *losses, spec.network.adapters}), model)
    assert len(kinds) >= 16
    shutil.copytree(built.folder / "results", "results")
    cached = tiny.project(distillation={"cache": {"entries": 5}})
    study = SimpleNamespace(plan=cached.plan, store=tiny.build(cached, tiny.PBD))
    trainers = [make_trainer("meta", study, tiny.PBD)]
    for model in kinds.values():
        (tmp_path / model).mkdir()
        spec, inputs = with_random_inputs(model.spec, tmp_path / model)
        trainers.append(Trainer(spec, inputs, ProcessGroup(torch.device("meta"))))
    for trainer in trainers:
        batch = spread_batch(trainer)
        with OneDevice():
            trainer.backward(trainer.alone, batch, TrainingProgress(), 1.0)
    with OneDevice(), pytest.raises(AssertionError, match="mixes host and device"):
        torch.ones(2, device="meta").gather(0, torch.tensor([0]))


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("name", NEVER_WAIT)
def test_a_gpu_pass_never_waits_and_needs_no_unfused_attention(whole, name):
    trainer = make_trainer("cuda", whole, name, training={"precision": "auto"})
    batch = spread_batch(trainer)
    trainer.backward(trainer.alone, batch, TrainingProgress(), 1.0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.FLASH_ATTENTION]):
            losses = trainer.backward(trainer.alone, batch, TrainingProgress(), 1.0)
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
