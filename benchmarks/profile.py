"""python -m benchmarks.profile small|base|decode [MODEL]: where the time goes, by kind of work.

torch's profiler cuts a run into the spans between the starts and ends of its operations. The same
work is run three times and each span counts with its shortest time, which drops other processes'
interruptions. The profiler's own cost falls to "Python", so that share is an upper bound.
"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.profiler import record_function

from benchmarks.bench import TRANSFORMER, dev_set, trained
from benchmarks.training import Stepper, model_with_inputs, transformer_base
from pbdmt.batching.examples import Examples
from pbdmt.decoding import incremental, search, translator
from pbdmt.files.locations import Inputs
from pbdmt.hardware import tune_process
from pbdmt.networks import layers
from pbdmt.networks.packing import Layout
from pbdmt.study.specs.models import ModelSpec
from pbdmt.training.optimiser import Optimiser

REPEATS = 3
# Functions whose time is counted under a label of ours, and the names of torch's own operations.
LABELLED: list[tuple[Any, str, str]] = [
    (Optimiser, "step", "optimiser"),
    (Examples, "batch", "batch building"),
    (search, "pack", "batch building"),
    (layers, "attend", "attention"),
    (Layout, "split_heads", "attention"),
    (Layout, "merge_heads", "attention"),
    (incremental._Source, "attend", "attention"),
    (incremental._KeyValueCache, "append", "attention"),
    (incremental._KeyValueCache, "attend", "attention"),
    (incremental.IncrementalDecoder, "step", "decoder"),
    (search, "beam_search", "search"),
]
PRODUCTS = {"mkldnn::_linear_pointwise", "aten::mm", "aten::addmm"}
ATTENTION = {"attention", "_ShortAttentionBackward", "_GatherBackward", "UnbindBackward0"}
NORMS = {"aten::native_layer_norm", "aten::native_layer_norm_backward"}
LOSS = {"_Chunked", "_ChunkedBackward", "aten::_log_softmax"}


def _kind(open_events: set[str]) -> str:
    """Say what kind of work goes on while these events have started and not ended."""
    for label in ("optimiser", "batch building"):
        if label in open_events:
            return label
    if not any(name.startswith(("aten::", "mkldnn::")) for name in open_events):
        return "Python"
    for kind, names in (
        ("attention", ATTENTION),
        ("matrix products", PRODUCTS),
        ("norms", NORMS),
        ("softmax and loss", LOSS),
    ):
        if names & open_events:
            return kind
    if "search" in open_events and "decoder" not in open_events:
        return "search bookkeeping"
    return "other element-wise work"


def _spans(work: Callable[[], object]) -> tuple[list[str], Any]:
    """Return the kind and the nanoseconds of each span of one run."""
    with torch.profiler.profile() as profile, record_function("run"):
        work()
    edges = []  # (time, +1 for a start or -1 for an end, the event)
    for event in profile.profiler.kineto_results.events():
        edges.append((event.start_ns(), 1, event.name()))
        edges.append((event.end_ns(), -1, event.name()))
    edges.sort()
    depths = Counter[str]()
    kinds = []
    for _, change, name in edges[:-1]:
        depths[name] += change
        if depths[name] == 0:
            del depths[name]
        kinds.append(_kind(set(depths)))
    return kinds, np.diff([time for time, _, _ in edges])


def report(work: Callable[[], object]) -> None:
    work()  # it compiles the kernels
    runs = [_spans(work) for _ in range(REPEATS)]
    shortest = np.min([nanoseconds for _, nanoseconds in runs], axis=0)
    by_kind = Counter[str]()
    for kind, nanoseconds in zip(runs[0][0], shortest.tolist(), strict=True):
        by_kind[kind] += nanoseconds
    for kind, nanoseconds in by_kind.most_common():
        print(f"{nanoseconds / by_kind.total():6.1%}  {kind}")
    print(f"{by_kind.total() / 1e9:.2f} s in all")


def _report_training(spec: ModelSpec, inputs: Inputs, updates: int) -> None:
    adam = spec.with_changes({"training": {"optimiser": "adamw", "precision": "fp32"}})
    stepper = Stepper(adam, inputs)
    batches = [next(stepper.order) for _ in range(updates)]

    def work() -> None:
        stepper.order = iter(batches)
        stepper.speed(updates)

    report(work)


def main(what: str, arguments: Sequence[str]) -> None:
    tune_process(threads=1)
    for owner, name, label in LABELLED:
        setattr(owner, name, record_function(label)(getattr(owner, name)))
    if what == "small":
        _report_training(*model_with_inputs(TRANSFORMER), updates=6)
    elif what == "base":
        with transformer_base() as (spec, inputs):
            _report_training(spec, inputs, updates=1)
    else:
        folder = Path(arguments[0]) if arguments else trained(TRANSFORMER).store[TRANSFORMER]
        lines, _ = dev_set(trained())
        model = translator.Translator.load(folder)
        report(lambda: model.translate(lines))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
