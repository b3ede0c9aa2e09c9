"""Small studies, and their stages run in this process."""

import copy
import os
import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest
import torch
import yaml

from pbdmt.corpus.fetch.download import download
from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.corpus.text import read_lines
from pbdmt.evaluation.test_sets import StoredTestSets
from pbdmt.files.writing import atomic
from pbdmt.study.base import merged
from pbdmt.study.model_settings import Network
from pbdmt.training.loop import train
from pbdmt.workflow.job import Job
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.tables import score_folders

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs real data in ../shared")

SHAPE = {"width": 16, "feed_forward": 24, "heads": 2, "dropout": 0.1}
SCHEDULE = {
    "steps": 6,
    "batch_tokens": 200,
    "learning_rate": 0.01,
    "validations": 2,
    "precision": "fp32",
}
STUDY = {
    "corpora": {
        "train": {"generated": {"lines": 200, "seed": 1}},
        "dev": {"generated": {"lines": 8, "seed": 2}},
        "test": {"generated": {"lines": 12, "seed": 3}},
    },
    "held_out": ["dev", "test"],
    "vocabulary": {"size": 150},
    "translator": {
        "network": {"layers": {"encoder": 2, "decoder": 2}, **SHAPE},
        "training": SCHEDULE,
    },
    "language_model": {"network": {"layers": {"encoder": 1}, **SHAPE}, "training": SCHEDULE},
    "distillation": {"layer": 1},
    "decoding": {"beam": 2},
    "tables": {"ablation": {"direction": "en-qaa", "train": "train", "dev": "dev", "test": "test"}},
}
SPLITS = {"train": "train", "dev": "dev", "test": "test"}
EVERY_TABLE = {
    "corpora": {
        name: {"generated": {"lines": 200, "seed": n}} for n, name in enumerate(["more", "text"], 4)
    },
    "cleaning": {"max_tokens": 40},
    "translator": {"network": {"max_positions": 40}},
    "multilingual": {
        "parallel": {"en-qaa": "train", "en-qab": "more"},
        "dev": {"en-qaa": "dev"},
        "monolingual": {"en": "text", "qac": "text"},
        "dictionaries": {"en-qaa": "induced", "en-qac": "generated"},
        "vocabulary": {"size": 300},
        "sampling": {"monolingual_share": 0.3},
    },
    "tables": {
        "supervised": {"test": {"en-qaa": "test", "qaa-en": "test"}},
        "finetune": {"directions": {"en-qac": SPLITS}},
        "zero_shot": {"test": {"qaa-qab": "test", "qab-qaa": "test"}},
        "unsupervised": {"test": {"qac-en": "test"}},
        "nat": {"directions": {"en-qaa": SPLITS}, "shards": 2},
        "global_distillation": {"direction": "en-qaa", **SPLITS, "mask_ratios": [0.2, 0.5]},
    },
    "figures": {
        "mask_matrix": {"model": "lm"},
        "token_probabilities": {"model": "lm", "sentences": [{"en": "A dog.", "qac": "Ба гед."}]},
    },
}
TRANSFORMER = "transformer-en-qaa"
PBD = "pbd-mt-en-qaa"
LM = "lm-en-qaa"


def example(page, words, language="yaml"):
    """The one block of code on that page of the docs that has these words."""
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    (block,) = (block for block in blocks if words in block)
    return block


def write_study(folder, rows=None, **changes):
    study = merged(copy.deepcopy(STUDY), changes)
    if study["tables"].get("ablation") and "multilingual" not in study:
        study["tables"]["ablation"]["rows"] = {"Multi-300k": None, "CBBGCA": None, **(rows or {})}
    path = Path(folder, "tiny.yaml")
    path.write_text(yaml.safe_dump(study, sort_keys=False))
    return path


def project(config=None, **changes):
    """The tiny study with changes, in the current folder."""
    return Project.load({"study": str(write_study(Path.cwd(), **changes)), **(config or {})})


def whole(config=None, **changes):
    """The same with every table and figure."""
    return project(config, **merged(EVERY_TABLE, changes))


def _score(project, translation):
    """Fill one score folder, as its table's job would."""
    for table in project.plan.tables.values():
        test_sets = StoredTestSets(table, project.store, project.comet_environment())
        for row, column, seed, name in table.outputs():
            if name == translation:
                lines = list(read_lines(project.store[name] / row.file(column)))
                for metric in test_sets.metrics(column):
                    metric.statistics(
                        lines, score_folders(project, table)[row.system, seed, column]
                    )


def build(project, *names):
    """Make these specs, or all, as the rules would. Returns absolute store folders by name."""
    store = {name: folder.absolute() for name, folder in project.store.items()}
    for job in project.plan.ancestry(names or project.plan.specs):
        spec = job.spec
        folder = store[job]
        if folder.exists():
            continue
        if spec.stage == "train_model" and not spec.trials:
            beside = (project.results / place / folder.name for place in ("resume", "tensorboard"))
            train(spec, store, folder, *beside)
        elif spec.stage == "train_model":
            resolve_name(spec.job_kind.function)(Job(project, job))
        elif spec.stage == "score":
            _score(project, spec.translation)
        else:
            with atomic(folder, folder=True) as out:
                if spec.stage == "download":
                    download(spec, out, project.mirror)
                else:
                    resolve_name(spec.job_kind.function)(spec, store, out)
    return store


def network(**changes):
    return Network.parse(
        {"layers": {"encoder": 3, "decoder": 3}, **SHAPE, "dropout": 0.0, **changes}
    )


def sentences(lengths, size=30, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return [[*torch.randint(6, size, (n - 1,), generator=generator).tolist(), EOS] for n in lengths]


def environment(**more):
    """For a subprocess: one thread, and none of our variables unless the test sets them."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PBDMT_")}
    return {**kept, "OMP_NUM_THREADS": "1", "no_proxy": "127.0.0.1", **more}


def snakemake(*arguments, config=(), fails=False, env=None, **options):
    command = [sys.executable, "-m", "snakemake", *arguments, "-s", ROOT / "Snakefile"]
    if "--cores" not in arguments:
        command += ["--cores", "2"]
    done = subprocess.run(
        [*command, "--config", "study=tiny.yaml", *config],
        env=environment(**env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    assert (done.returncode != 0) == fails, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout
