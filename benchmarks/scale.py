"""Time and peak memory of each data stage, as one job, at 1 and at 10 million pairs."""

import multiprocessing
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.bench import Figures, kilobytes
from pbdmt.corpus.clean import clean
from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.sources.read import read_corpus
from pbdmt.corpus.subwords.token_store import encode
from pbdmt.corpus.subwords.vocabulary import learn_vocabulary
from pbdmt.study.settings.corpora import Generated
from pbdmt.workflow.project import Project

SIZES = (10**6, 10**7)
STAGES: dict[str, Any] = {f.__name__: f for f in (read_corpus, clean, learn_vocabulary, encode)}
STREAMING_STAGES = ("read_corpus", "clean", "encode")
LANGUAGES = ("en", "qaa")
CORPUS = "village_train"
MODEL = "transformer-en-qaa"


def _write_study(folder: Path, pairs: int) -> str:
    """Write the demo's sentences with a number before each, so that one in twenty repeats."""
    numbers = np.random.default_rng(0).integers(10 * pairs, size=pairs)
    for code in LANGUAGES:
        lines = list(generate(Generated(lines=10_000, seed=9), code))
        with (folder / code).open("w") as file:
            file.writelines(f"{n} {lines[n % len(lines)]}\n" for n in map(int, numbers))
    corpora = {CORPUS: {"generated": None, "files": {"en": "en", "qaa": "qaa"}}}
    study = {"extends": "demo", "corpora": corpora, "vocabulary": {"sample": 50_000}}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    return str(folder / "study.yaml")


def _run_data_stage(spec: Any, store: dict[str, Path], name: str) -> Figures:
    start = time.process_time()
    store[name].mkdir(parents=True)
    STAGES[spec.stage](spec, store, store[name])
    return {"seconds": time.process_time() - start, "megabytes": kilobytes("VmHWM") / 1024}


def _run_one_update(spec: Any, store: dict[str, Path]) -> Figures:
    """Open the data, and make one update in the middle of an epoch."""
    # They are imported here so that torch does not count towards the other stages' memory.
    import torch

    from pbdmt.batching.feed import feed
    from pbdmt.batching.order import Cursor
    from pbdmt.training.process_group import ProcessGroup
    from pbdmt.training.trainer import Trainer

    start = time.process_time()
    trainer = Trainer(spec, store, ProcessGroup(torch.device("cpu")))
    batches, _ = next(feed(trainer.examples, spec, 1, Cursor(epoch=3, window=5, batch=7)))
    trainer.update(1, batches, rate=1e-3)
    # `RssAnon` leaves out mapped pages, which the kernel can drop at any time.
    return {"seconds": time.process_time() - start, "megabytes": kilobytes("RssAnon") / 1024}


def _measure_stages(folder: Path, pairs: int) -> Figures:
    plan = Project.load({"study": _write_study(folder, pairs)}).plan
    store = {name: folder / name for name in plan.specs}
    text_bytes = sum((folder / language).stat().st_size for language in LANGUAGES)
    figures: Figures = {"text_megabytes": text_bytes / 1e6}
    # Each stage gets a fresh process, so that the peak memory is its own.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in plan.ancestry([MODEL]):
            spec = plan.specs[name]
            if name == MODEL:
                figures[spec.stage] = pool.apply(_run_one_update, (spec, store))
                continue
            cost = pool.apply(_run_data_stage, (spec, store, name))
            if name.startswith(CORPUS):  # and not the small development set
                figures[spec.stage] = cost
    return figures


def data_scale() -> Figures:
    """`ratio` is how much the streaming stages' peak memory grows with ten times the text."""
    figures = {}
    peak_megabytes = []
    for pairs in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            stages = _measure_stages(Path(scratch), pairs)
        figures[str(pairs)] = stages
        peak_megabytes.append(max(stages[stage]["megabytes"] for stage in STREAMING_STAGES))
    small, large = peak_megabytes
    return {"ratio": large / small, **figures}
