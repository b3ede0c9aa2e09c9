"""Training speed: against fairseq, against the machine's peak, and with the PBD losses."""

import json
import re
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.bench import PBD, TRANSFORMER, Figures, fairseq, in_turns, ratio, spread, trained
from pbdmt.batching.order import Cursor, shuffled
from pbdmt.corpus.vocabulary import Vocabulary
from pbdmt.files import Inputs, read_json, write_json
from pbdmt.hardware import matmul_type
from pbdmt.interop.fairseq_tools import Fairseq, binarise, training_options
from pbdmt.networks.products import product
from pbdmt.study.specs import ModelSpec
from pbdmt.training.process_group import ProcessGroup
from pbdmt.training.trainer import Trainer

CPU = torch.device("cpu")
ONEDNN_FLOPS = {torch.ops.mkldnn._linear_pointwise: lambda x, w, *_, **__: 2 * x[0] * x[1] * w[0]}
BASE = {
    "layers": {"encoder": 6, "decoder": 6},
    "width": 512,
    "feed_forward": 2048,
    "heads": 8,
    "dropout": 0.1,
}


class Stepper:
    """Our trainer, warmed up. Each call goes on with batches it has not seen."""

    def __init__(self, spec: ModelSpec, inputs: Inputs) -> None:
        self.trainer = Trainer(spec, inputs, ProcessGroup(CPU))
        self.order = shuffled(
            self.trainer.examples, spec.training.batch_tokens, spec.seed, Cursor()
        )
        with FlopCounterMode(display=False, custom_mapping=ONEDNN_FLOPS) as counter:
            tokens = self._run(1)
        self.flops_per_token = counter.get_total_flops() / tokens

    def _run(self, steps: int) -> int:
        tokens = 0
        for step, (numbers, _) in enumerate(islice(self.order, steps)):
            batch = self.trainer.examples.batch(numbers)
            self.trainer.update(step, [batch], rate=1e-4)
            tokens += len(batch.target.tokens)
        return tokens

    def speed(self, steps: int) -> float:
        """Target tokens a second, building the batches included."""
        start = time.perf_counter()
        return self._run(steps) / (time.perf_counter() - start)


def _fairseq_speed(peer: Fairseq, data: Path, spec: ModelSpec, steps: int) -> float:
    """From fairseq's own log, leaving out its start and its first update."""
    options = training_options(
        spec.with_changes({"training": {"steps": steps + 2, "warmup": 1, "learning_rate": 1e-4}})
    )
    printed = peer.run(
        "train",
        data,
        **options,
        log_interval=1,
        no_save=True,
        disable_validation=True,
        save_dir=data,
    )
    updates = [
        json.loads(m[1])
        for line in printed
        if (m := re.search(r"\| train_inner \| (\{.*\})", line))
    ][2:]
    return sum(float(u["wpb"]) for u in updates) / sum(
        float(u["wpb"]) / float(u["wps"]) for u in updates
    )


def matmul_peak(dtype: torch.dtype) -> float:
    """The best of several large products, in FLOP/s."""
    a, best = torch.randn(1024, 1024).to(dtype), 0.0
    for _ in range(20):
        start = time.perf_counter()
        product(a, a.T)
        best = max(best, 2 * 1024**3 / (time.perf_counter() - start))
    return best


def _against_fairseq(spec: ModelSpec, inputs: Inputs, peer: Fairseq, steps: int) -> Figures:
    """`ratio` is at our default precision. On a CPU fairseq has fp32 only: --bf16 means a TPU."""
    torch.set_num_threads(peer.threads)
    precisions = ["fp32", "bf16"] if matmul_type("auto", CPU) == torch.bfloat16 else ["fp32"]
    vocabulary = Vocabulary.load(inputs[spec.vocabularies["source"]])
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        binarise(peer, spec, inputs, dict.fromkeys(spec.data[0].languages, vocabulary), data)
        adam = spec.with_changes({"training": {"optimiser": "adamw"}})
        ours = {
            p: Stepper(adam.with_changes({"training": {"precision": p}}), inputs)
            for p in precisions
        }
        contestants: dict[str, Callable[[], float]] = {
            f"pbdmt {p}": partial(ours[p].speed, steps) for p in precisions
        }
        found = in_turns(
            contestants | {"fairseq fp32": partial(_fairseq_speed, peer, data, adam, steps)}
        )
    peaks = {p: matmul_peak(matmul_type(p, CPU)) for p in precisions}
    return {
        **ratio(found[f"pbdmt {precisions[-1]}"], found["fairseq fp32"]),
        "precision": precisions[-1],
        "fp32": ratio(found["pbdmt fp32"], found["fairseq fp32"]),
        "target_tokens_per_second": {name: spread(values) for name, values in found.items()},
        "matmul_peak_gflops": {p: peak / 1e9 for p, peak in peaks.items()},
        "share_of_peak": {
            p: median(found[f"pbdmt {p}"]) * ours[p].flops_per_token / peaks[p] for p in precisions
        },
        "threads": peer.threads,
        "batch_tokens": spec.training.batch_tokens,
        "updates_per_round": steps,
    }


def _model(name: str) -> tuple[ModelSpec, Inputs]:
    project = trained(*trained().plan.inputs(name))
    spec = project.plan.specs[name]
    assert isinstance(spec, ModelSpec)
    return spec, project.store


def train_small() -> Figures:
    return _against_fairseq(*_model(TRANSFORMER), fairseq(trained(), threads=1), steps=12)


def train_base() -> Figures:
    """On the same text. The vocabulary is filled up to 32,000 with entries that never occur."""
    spec, store = _model(TRANSFORMER)
    small = Vocabulary.load(store[spec.vocabularies["source"]])
    large = Vocabulary(
        [*small.tokens, *(f"unused{n}" for n in range(32_000 - len(small)))], small.segmenter
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder, tokens = Path(scratch), store[spec.data[0].tokens]
        large.save(folder)
        for path in [*tokens.glob("*.tokens"), *tokens.glob("*.offsets")]:
            (folder / path.name).symlink_to(path.absolute())
        sides = read_json(tokens / "tokens.json")["languages"]
        write_json(
            folder / "tokens.json",
            {"languages": {c: {**s, "vocabulary": large.hash} for c, s in sides.items()}},
        )
        inputs = {**store, spec.vocabularies["source"]: folder, spec.data[0].tokens: folder}
        base = spec.with_changes({"network": BASE, "training": {"batch_tokens": 1024}})
        return _against_fairseq(base, inputs, fairseq(trained(), threads=2), steps=2)


def pbd_step() -> Figures:
    """With the study's own settings, and so with Muon. Both see the same batches."""
    torch.set_num_threads(1)
    steppers = {"plain": Stepper(*_model(TRANSFORMER)), "pbd": Stepper(*_model(PBD))}
    found = in_turns({name: partial(stepper.speed, 15) for name, stepper in steppers.items()})
    return {
        **ratio(found["plain"], found["pbd"]),
        "flop_ratio": steppers["pbd"].flops_per_token / steppers["plain"].flops_per_token,
        "target_tokens_per_second": {name: spread(values) for name, values in found.items()},
        "threads": 1,
    }
