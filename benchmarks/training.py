"""Training speed: against fairseq, against the machine's peak, and with the PBD losses."""

import json
import re
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.bench import PBD, TRANSFORMER, Figures, fairseq, in_turns, ratio, spread, trained
from pbdmt.batching.order import Cursor, shuffled
from pbdmt.corpus.subwords.vocabulary import Vocabulary
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import read_json, write_json
from pbdmt.hardware import matmul_type, precision_name
from pbdmt.interop.fairseq.tools import Fairseq, binarise, training_options
from pbdmt.networks.products import product
from pbdmt.study.specs.models import ModelSpec
from pbdmt.training.process_group import ProcessGroup
from pbdmt.training.trainer import Trainer

CPU = torch.device("cpu")
BASE = {
    "layers": {"encoder": 6, "decoder": 6},
    "width": 512,
    "feed_forward": 2048,
    "heads": 8,
    "dropout": 0.1,
}
BASE_ENTRIES = 32_000
LEARNING_RATE = 1e-4
FAIRSEQ_UNTIMED_UPDATES = 2


def _onednn_flops(input_shape: torch.Size, weight_shape: torch.Size, *_: Any, **__: Any) -> int:
    """Count the FLOPs of oneDNN's product, which torch's counter does not know."""
    rows, inputs = input_shape
    outputs = weight_shape[0]
    return 2 * rows * inputs * outputs


class Stepper:
    """Our trainer, warmed up by one update. Each call goes on with batches it has not seen."""

    def __init__(self, spec: ModelSpec, inputs: Inputs) -> None:
        self.trainer = Trainer(spec, inputs, ProcessGroup(CPU))
        batch_tokens = spec.training.batch_tokens
        self.order = shuffled(self.trainer.examples, batch_tokens, spec.seed, Cursor())
        formulas = {torch.ops.mkldnn._linear_pointwise: _onednn_flops}
        with FlopCounterMode(display=False, custom_mapping=formulas) as counter:
            tokens = self._run(1)
        self.flops_per_token = counter.get_total_flops() / tokens

    def _run(self, steps: int) -> int:
        """Make so many updates, and return their number of target tokens."""
        tokens = 0
        for step, (numbers, _) in enumerate(islice(self.order, steps)):
            batch = self.trainer.examples.batch(numbers)
            self.trainer.update(step, [batch], LEARNING_RATE)
            tokens += len(batch.target.tokens)
        return tokens

    def speed(self, steps: int) -> float:
        """Return target tokens a second, with the building of batches included."""
        start = time.perf_counter()
        tokens = self._run(steps)
        return tokens / (time.perf_counter() - start)


def _fairseq_speed(peer: Fairseq, data: Path, spec: ModelSpec, steps: int) -> float:
    """Return target tokens a second by fairseq's own log, without its start and first updates."""
    schedule = {
        "steps": FAIRSEQ_UNTIMED_UPDATES + steps,
        "warmup": 1,
        "learning_rate": LEARNING_RATE,
    }
    printed = peer.run(
        "train",
        data,
        **training_options(spec.with_changes({"training": schedule})),
        log_interval=1,
        no_save=True,
        disable_validation=True,
        save_dir=data,
    )
    records = re.findall(r"\| train_inner \| (\{.*\})", "\n".join(printed))
    tokens = 0.0
    seconds = 0.0
    for update in map(json.loads, records[FAIRSEQ_UNTIMED_UPDATES:]):
        # These are its words per batch, and its words per second.
        tokens += float(update["wpb"])
        seconds += float(update["wpb"]) / float(update["wps"])
    return tokens / seconds


def matmul_peak(dtype: torch.dtype) -> float:
    """Return the speed of the fastest of several large products, in FLOP/s."""
    size = 1024
    matrix = torch.randn(size, size).to(dtype)
    seconds = min(timeit.repeat(lambda: product(matrix, matrix.T), number=1, repeat=20))
    return 2 * size**3 / seconds


def _against_fairseq(spec: ModelSpec, inputs: Inputs, peer: Fairseq, steps: int) -> Figures:
    """`ratio` is at our default precision. On a CPU fairseq has fp32 only: --bf16 means a TPU."""
    torch.set_num_threads(peer.threads)
    default_precision = precision_name(matmul_type("auto", CPU))
    precisions = ["fp32"] if default_precision == "fp32" else ["fp32", default_precision]
    spec = spec.with_changes({"training": {"optimiser": "adamw"}})
    vocabulary = Vocabulary.load(inputs[spec.vocabularies["source"]])

    steppers = {}
    contestants: dict[str, Callable[[], float]] = {}
    for precision in precisions:
        stepper = Stepper(spec.with_changes({"training": {"precision": precision}}), inputs)
        steppers[precision] = stepper
        contestants[f"pbdmt {precision}"] = partial(stepper.speed, steps)
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        binarise(peer, spec, inputs, dict.fromkeys(spec.data[0].languages, vocabulary), data)
        contestants["fairseq fp32"] = partial(_fairseq_speed, peer, data, spec, steps)
        speeds = in_turns(contestants)

    peak_gflops = {}
    share_of_peak = {}
    for precision, stepper in steppers.items():
        peak = matmul_peak(matmul_type(precision, CPU))
        flops = median(speeds[f"pbdmt {precision}"]) * stepper.flops_per_token
        peak_gflops[precision] = peak / 1e9
        share_of_peak[precision] = flops / peak
    return {
        **ratio(speeds[f"pbdmt {default_precision}"], speeds["fairseq fp32"]),
        "precision": default_precision,
        "fp32": ratio(speeds["pbdmt fp32"], speeds["fairseq fp32"]),
        "target_tokens_per_second": {name: spread(values) for name, values in speeds.items()},
        "matmul_peak_gflops": peak_gflops,
        "share_of_peak": share_of_peak,
        "threads": peer.threads,
        "batch_tokens": spec.training.batch_tokens,
        "updates_per_round": steps,
    }


def model_with_inputs(name: str) -> tuple[ModelSpec, Inputs]:
    """Return a model's spec in the multi30k study, and a store that has its inputs."""
    input_names = trained().plan.named[name].inputs
    project = trained(*input_names)
    spec = project.plan.specs[name]
    assert isinstance(spec, ModelSpec)
    return spec, project.store


def train_small() -> Figures:
    spec, inputs = model_with_inputs(TRANSFORMER)
    return _against_fairseq(spec, inputs, fairseq(trained(), threads=1), steps=12)


@contextmanager
def transformer_base() -> Iterator[tuple[ModelSpec, Inputs]]:
    """Yield Transformer-base on multi30k's text, with a vocabulary filled up by unused entries."""
    spec, store = model_with_inputs(TRANSFORMER)
    vocabulary_name = spec.vocabularies["source"]
    tokens_name = spec.data[0].tokens
    small = Vocabulary.load(store[vocabulary_name])
    unused = [f"unused{number}" for number in range(BASE_ENTRIES - len(small))]
    large = Vocabulary([*small.tokens, *unused], small.segmenter)

    # One folder serves as the vocabulary, and as a token store that names it.
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        large.save(folder)
        token_store = store[tokens_name]
        for path in [*token_store.glob("*.tokens"), *token_store.glob("*.offsets")]:
            (folder / path.name).symlink_to(path.absolute())
        languages = read_json(token_store / "tokens.json")["languages"]
        for description in languages.values():
            description["vocabulary"] = large.hash
        write_json(folder / "tokens.json", {"languages": languages})
        base = spec.with_changes({"network": BASE, "training": {"batch_tokens": 1024}})
        yield base, {**store, vocabulary_name: folder, tokens_name: folder}


def train_base() -> Figures:
    with transformer_base() as (spec, inputs):
        return _against_fairseq(spec, inputs, fairseq(trained(), threads=2), steps=2)


def pbd_step() -> Figures:
    """Both models see the same batches, and have the study's own settings, with Muon."""
    torch.set_num_threads(1)
    steppers = {
        "plain": Stepper(*model_with_inputs(TRANSFORMER)),
        "pbd": Stepper(*model_with_inputs(PBD)),
    }
    speeds = in_turns({name: partial(stepper.speed, 15) for name, stepper in steppers.items()})
    return {
        **ratio(speeds["plain"], speeds["pbd"]),
        "flop_ratio": steppers["pbd"].flops_per_token / steppers["plain"].flops_per_token,
        "target_tokens_per_second": {name: spread(values) for name, values in speeds.items()},
        "threads": 1,
    }
