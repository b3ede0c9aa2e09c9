"""The paper's models on one GPU, with real batch building: tokens/s, MFU and peak memory."""

import logging
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch

from benchmarks.bench import Figures, spread
from pbdmt.batching.examples import Examples
from pbdmt.batching.order import Cursor, shuffled
from pbdmt.hardware import best_device, peak_flops, precision_name
from pbdmt.study.base import Ref, with_inputs
from pbdmt.study.plan import Plan
from pbdmt.study.specs.costs import flops_per_token
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.vocabularies import RELEASED_ENTRIES
from pbdmt.training.fast_paths import execution_of, speeds, try_paths
from pbdmt.training.process_group import ProcessGroup
from pbdmt.training.random_text import with_random_inputs
from pbdmt.training.trainer import Trainer, initial_model
from pbdmt.workflow.project import Project

MODELS = {"LM": "lm", "Big": "mrasp-parent", "mRASP2": "mrasp2", "PBD-MT": "pbd-mt"}
"""mRASP2 and PBD-MT are both Big12, and differ only in the PBD losses."""


@dataclass(frozen=True)
class Size:
    """How large the models are made, and for how long they are timed."""

    entries: int
    """The size of the vocabulary."""
    micro_batches: int
    updates: int
    changes: dict[str, dict[str, object]]
    """Changes to the paper's specs. A decoder gets as many layers as they give the encoder."""


PAPERS = Size(RELEASED_ENTRIES, micro_batches=8, updates=6, changes={})
SMALL = Size(
    4000,
    micro_batches=1,
    updates=100,
    changes={
        "network": {"layers": {"encoder": 3}, "width": 128, "feed_forward": 384, "heads": 4},
        "training": {"batch_tokens": 2048, "optimiser": "muon"},
    },
)
"""This is about the size of `multi30k`'s models."""
TINY = Size(
    300,
    micro_batches=1,
    updates=2,
    changes={
        "network": {"layers": {"encoder": 3}, "width": 16, "feed_forward": 16, "heads": 2},
        "training": {"batch_tokens": 256},
    },
)
"""This is for trying the report itself, on a CPU."""


def _sized(plan: Plan, name: str, size: Size) -> ModelSpec:
    spec = plan.specs[name]
    assert isinstance(spec, ModelSpec)
    spec = spec.with_changes(size.changes)
    if spec.translates and size.changes:
        layers = {"decoder": spec.network.layers["encoder"]}
        spec = spec.with_changes({"network": {"layers": layers}})
    teachers = with_inputs(spec.objectives, lambda ref: Ref(ref, _sized(plan, ref, size)))
    spec = spec.with_changes(objectives=teachers)
    update_tokens = size.micro_batches * spec.training.batch_tokens
    return spec.with_changes(training=spec.training.with_changes(update_tokens=update_tokens))


def _model(label: str, size: Size) -> ModelSpec:
    return _sized(Project.load({"study": "paper"}).plan, MODELS[label], size)


def model(
    label: str, paths: Sequence[str], size: Size, when_warm: Callable[[], None] = lambda: None
) -> Figures:
    """Time one of `MODELS`, with these fast paths."""
    device = best_device()
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    sized = _model(label, size)
    with tempfile.TemporaryDirectory() as folder:
        spec, inputs = with_random_inputs(sized, Path(folder), size.entries)
        trainer = Trainer(spec, inputs, ProcessGroup(device), execution_of(paths))
        speed = spread(speeds(trainer, size.updates, when_warm))
    flops = speed["median"] * flops_per_token(sized) if size is PAPERS else None
    peak = peak_flops(device)
    return {
        "tokens_per_second": speed,
        "tflops": flops / 1e12 if flops else None,
        "mfu": flops / peak if flops and peak else None,
        "precision": precision_name(trainer.product_type),
        "objectives": list(trainer.objectives),
        "peak_gigabytes": torch.cuda.max_memory_allocated() / 1e9
        if device.type == "cuda"
        else None,
    }


def fast_paths(label: str, size: Size) -> Figures:
    """What `check` would find for one of `MODELS`."""
    logging.basicConfig(
        level=logging.INFO
    )  # so that a part that runs out of time has said something
    return try_paths(label, _model(label, size), size.entries) or {}


def gpu() -> Figures:
    """`ratio` is Big's MFU."""
    figures = {label: model(label, (), PAPERS) for label in MODELS}
    return {"ratio": figures["Big"]["mfu"], **figures, "gpu": torch.cuda.get_device_name()}


def batch_building() -> Figures:
    """CPU time for one of the paper's micro-batches, with its 88 datasets and substitution."""
    tiny_network = {"network": TINY.changes["network"]}
    size = Size(RELEASED_ENTRIES, micro_batches=1, updates=0, changes=tiny_network)
    with tempfile.TemporaryDirectory() as folder:
        spec, inputs = with_random_inputs(_model("mRASP2", size), Path(folder))
        examples = Examples(spec.data, inputs, initial_model(spec, inputs))
        order = shuffled(examples, spec.training.batch_tokens, 1, Cursor(), spec.sampling)
        milliseconds = []
        for numbers, _ in islice(order, 100):
            start = time.process_time()
            examples.batch(numbers)
            milliseconds.append(1e3 * (time.process_time() - start))
    return {"milliseconds": spread(milliseconds), "datasets": len(spec.data)}
