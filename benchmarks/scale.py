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
from pbdmt.corpus.read import read_corpus
from pbdmt.corpus.token_store import encode
from pbdmt.corpus.vocabulary import learn_vocabulary
from pbdmt.study.specs import Generated
from pbdmt.workflow.project import Project

SIZES = (10**6, 10**7)
STAGES: dict[str, Any] = {f.__name__: f for f in (read_corpus, clean, learn_vocabulary, encode)}
MODEL = "transformer-en-qaa"


def _write_study(folder: Path, pairs: int) -> str:
    """Demo sentences with a number before each, of which about one in twenty repeats."""
    numbers = np.random.default_rng(0).integers(10 * pairs, size=pairs)
    for code in ("en", "qaa"):
        lines = list(generate(Generated(lines=10_000, seed=9), code))
        with (folder / code).open("w") as file:
            file.writelines(f"{n} {lines[n % len(lines)]}\n" for n in map(int, numbers))
    corpora = {"village_train": {"generated": None, "files": {"en": "en", "qaa": "qaa"}}}
    study = {"extends": "demo", "corpora": corpora, "vocabulary": {"sample": 50_000}}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    return str(folder / "study.yaml")


def _run(spec: Any, store: dict[str, Path], name: str) -> Figures:
    start = time.process_time()
    if spec.stage in STAGES:
        store[name].mkdir(parents=True)
        STAGES[spec.stage](spec, store, store[name])
        return {"seconds": time.process_time() - start, "megabytes": kilobytes("VmHWM") / 1024}
    import torch

    from pbdmt.batching.feed import feed
    from pbdmt.batching.order import Cursor
    from pbdmt.training.process_group import ProcessGroup
    from pbdmt.training.trainer import Trainer

    trainer = Trainer(spec, store, ProcessGroup(torch.device("cpu")))
    trainer.update(1, next(feed(trainer.examples, spec, 1, Cursor(3, 5, 7)))[0], 1e-3)
    # Without mapped pages, which the kernel can drop at any time.
    return {"seconds": time.process_time() - start, "megabytes": kilobytes("RssAnon") / 1024}


def data_scale() -> Figures:
    """`train_model` is from opening the data to one update in mid-epoch. Imports are untimed."""
    found: Figures = {}
    for pairs in SIZES:
        with (
            tempfile.TemporaryDirectory() as scratch,
            multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
        ):
            plan = Project.load({"study": _write_study(folder := Path(scratch), pairs)}).plan
            store = {name: folder / name for name in plan.specs}
            found[str(pairs)] = {
                "text_megabytes": sum((folder / c).stat().st_size for c in ("en", "qaa")) / 1e6
            }
            for name in plan.ancestry([MODEL]):
                figures = pool.apply(_run, (plan.specs[name], store, name))
                if name.startswith(("village_train", MODEL)):
                    found[str(pairs)][plan.specs[name].stage] = figures
    small, large = (
        max(found[str(n)][stage]["megabytes"] for stage in ("read_corpus", "clean", "encode"))
        for n in SIZES
    )
    return {"ratio": large / small, **found}
