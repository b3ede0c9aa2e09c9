"""The paper's models on one GPU, with random text: tokens/s, MFU and peak memory."""

import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from benchmarks.bench import Figures, spread
from pbdmt.batching.feed import feed
from pbdmt.batching.order import Cursor
from pbdmt.corpus.segmenters import Spaces
from pbdmt.corpus.vocabulary import EOS, MASK, SPECIALS, Vocabulary
from pbdmt.files import write_json
from pbdmt.hardware import best_device, describe_run, peak_flops
from pbdmt.study.costs import RELEASED_ENTRIES, SENTENCE_TOKENS, flops_per_token
from pbdmt.study.plan import Plan
from pbdmt.study.specs import ModelSpec
from pbdmt.training.team import Team
from pbdmt.training.trainer import Trainer, initial_model
from pbdmt.workflow.project import Project

MODELS = {"LM": "lm", "Big": "mrasp-parent", "PBD-MT": "pbd-mt"}
PAIRS, MICRO_BATCHES, UPDATES = 100_000, 8, 6


def _random_text(folder: Path) -> None:
    """A vocabulary and a token store in one folder."""
    reserved = [*SPECIALS, MASK, "<lang:de>", "<lang:en>"]
    vocabulary = Vocabulary(
        [*reserved, *map(str, range(RELEASED_ENTRIES - len(reserved)))], Spaces()
    )
    vocabulary.save(folder)
    random = np.random.default_rng(0)
    typical = random.gamma(4, SENTENCE_TOKENS / 4, PAIRS)
    for code in ("de", "en"):
        ends = (typical * random.uniform(0.9, 1.1, PAIRS)).clip(2, 250).astype("<i8").cumsum()
        tokens = random.integers(len(reserved), len(vocabulary), ends[-1], dtype="<u2")
        tokens[ends - 1] = EOS
        tokens.tofile(folder / f"{code}.tokens")
        np.r_[0, ends].tofile(folder / f"{code}.offsets")
    side = {"type": "<u2", "vocabulary": vocabulary.hash}
    write_json(folder / "tokens.json", {"languages": {"de": side, "en": side}})


def _on_random_text(plan: Plan, name: str) -> ModelSpec:
    spec = plan.specs[name]
    assert isinstance(spec, ModelSpec)
    update = {"update_tokens": MICRO_BATCHES * spec.training.batch_tokens}
    return spec.but({"data": [{"tokens": "text", "languages": ["en", "de"]}], "training": update})


def _measure(trainer: Trainer, flops: float) -> Figures:
    device, speeds = trainer.team.device, []
    with closing(feed(trainer.examples, trainer.spec, 1, Cursor())) as updates:
        for step, (batches, _) in enumerate(islice(updates, 1 + UPDATES)):
            start = time.perf_counter()
            tokens = trainer.update(step, batches, rate=1e-5).tokens
            torch.get_device_module(device).synchronize()
            speeds.append(tokens / (time.perf_counter() - start))
    speed, peak = spread(speeds[1:]), peak_flops(device)
    return {
        "tokens_per_second": speed,
        "tflops": speed["median"] * flops / 1e12,
        "mfu": peak and speed["median"] * flops / peak,
        "precision": describe_run(device, trainer.product_type, 0)["precision"],
    }


def gpu() -> Figures:
    """`ratio` is Big's MFU, for which the aim is 0.3."""
    plan, device, found = Project.load({"study": "paper"}).plan, best_device(), {}
    with tempfile.TemporaryDirectory() as scratch:
        _random_text(folder := Path(scratch))
        inputs = dict.fromkeys(("text", "multilingual.vocabulary", "lm"), folder)
        initial_model(_on_random_text(plan, "lm"), inputs).save(folder)
        for label, name in MODELS.items():
            torch.cuda.reset_peak_memory_stats()
            spec = _on_random_text(plan, name)
            found[label] = _measure(
                Trainer(spec, inputs, Team(device)), flops_per_token(plan, spec)
            )
            found[label]["peak_gigabytes"] = torch.cuda.max_memory_allocated() / 1e9
    return {"ratio": found["Big"]["mfu"], **found, "gpu": torch.cuda.get_device_name()}
