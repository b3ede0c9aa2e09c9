"""The paper's models on one GPU, with real batch building: tokens/s, MFU and peak memory."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch

from benchmarks.bench import Figures, spread
from benchmarks.random_text import all_inputs_from, write_random_text
from pbdmt.batching.examples import Examples
from pbdmt.batching.feed import feed
from pbdmt.batching.order import Cursor, shuffled
from pbdmt.hardware import best_device, peak_flops, precision_name
from pbdmt.study.plan import Plan
from pbdmt.study.specs.costs import flops_per_token
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.vocabularies import RELEASED_ENTRIES
from pbdmt.training.execution import Execution
from pbdmt.training.process_group import ProcessGroup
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
    update_tokens = size.micro_batches * spec.training.batch_tokens
    return spec.with_changes({"training": {"update_tokens": update_tokens}})


@contextmanager
def _inputs(plan: Plan, size: Size) -> Iterator[Path]:
    """Yield a folder that serves as every input, the teacher included."""
    teacher = _sized(plan, "lm", size)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_random_text(folder, teacher.languages, size.entries)
        initial_model(teacher, all_inputs_from(folder, teacher)).save(folder)
        yield folder


def _measure(trainer: Trainer, updates: int, token_flops: float | None) -> Figures:
    device = trainer.group.device
    speeds = []
    with closing(feed(trainer.examples, trainer.spec, 1, Cursor())) as batches:
        for step in range(1 + updates):  # the first compiles, and is not counted
            start = time.perf_counter()
            micro_batches, _ = next(batches)
            update = trainer.update(step, micro_batches, rate=1e-5)
            torch.get_device_module(device).synchronize()
            speeds.append(update.tokens / (time.perf_counter() - start))
    speed = spread(speeds[1:])
    flops = speed["median"] * token_flops if token_flops else None
    peak = peak_flops(device)
    return {
        "tokens_per_second": speed,
        "tflops": flops / 1e12 if flops else None,
        "mfu": flops / peak if flops and peak else None,
        "precision": precision_name(trainer.product_type),
        "last_losses": update.losses,  # every way of running starts from the same weights
    }


def models(labels: Sequence[str], execution: Execution, size: Size = PAPERS) -> Figures:
    """Time these of `MODELS`, one after another."""
    plan = Project.load({"study": "paper"}).plan
    device = best_device()
    figures = {}
    with _inputs(plan, size) as folder:
        for label in labels:
            if device.type == "cuda":
                torch.cuda.reset_peak_memory_stats()
            spec = _sized(plan, MODELS[label], size)
            flops = flops_per_token(spec) if size is PAPERS else None
            trainer = Trainer(spec, all_inputs_from(folder, spec), ProcessGroup(device), execution)
            figures[label] = _measure(trainer, size.updates, flops)
            del trainer  # so that its memory does not count towards the next model's
            if device.type == "cuda":
                figures[label]["peak_gigabytes"] = torch.cuda.max_memory_allocated() / 1e9
    return figures


def gpu() -> Figures:
    """`ratio` is Big's MFU."""
    figures = models(list(MODELS), Execution())
    return {"ratio": figures["Big"]["mfu"], **figures, "gpu": torch.cuda.get_device_name()}


def batch_building() -> Figures:
    """CPU time for one of the paper's micro-batches, with its 88 datasets and substitution."""
    plan = Project.load({"study": "paper"}).plan
    tiny_network = {"network": TINY.changes["network"]}
    size = Size(RELEASED_ENTRIES, micro_batches=1, updates=0, changes=tiny_network)
    with _inputs(plan, size) as folder:
        spec = _sized(plan, "mrasp2", size)
        inputs = all_inputs_from(folder, spec)
        examples = Examples(spec.data, inputs, initial_model(spec, inputs))
        order = shuffled(examples, spec.training.batch_tokens, 1, Cursor(), spec.sampling)
        milliseconds = []
        for numbers, _ in islice(order, 100):
            start = time.process_time()
            examples.batch(numbers)
            milliseconds.append(1e3 * (time.process_time() - start))
    return {"milliseconds": spread(milliseconds), "datasets": len(spec.data)}
