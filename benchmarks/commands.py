"""The time that each command takes from its start to its end, on a small input and a large one."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.bench import DEV, TRANSFORMER, Figures, build, dev_set, in_turns, spread, trained
from pbdmt import Translator
from pbdmt.corpus.text import read_lines, write_lines
from pbdmt.interop.fairseq.jobs import child_seconds
from pbdmt.workflow.project import Project

SIZES = {"small": 1000, "large": 20_000}
"""The lines of each input."""
TRANSLATED_SHARE = 0.1
"""Translating is far slower than reading or scoring, so it gets this share of those lines."""
SYSTEMS = 4
WRONG_WORDS = 0.3
"""This share of each system's words is drawn at random, so that no two have a line in common."""

_Timer = Callable[[], float]


def _write_files(folder: Path, project: Project, lines: int, systems: int) -> None:
    """Each line is two of Multi30k's captions, and so as long as one of news."""
    english, german = dev_set(project)
    generator = np.random.default_rng(0)
    pairs = generator.integers(len(german), size=(lines, 2))
    source = [f"{english[a]} {english[b]}" for a, b in pairs]
    write_lines(folder / "text.en", source)
    write_lines(folder / "input", source[: round(TRANSLATED_SHARE * lines)])
    reference = [f"{german[a]} {german[b]}".split() for a, b in pairs]
    write_lines(folder / "text.de", map(" ".join, reference))

    all_words = np.array([word for words in reference for word in words])
    for system in range(systems):
        outputs = []
        for words in reference:
            is_wrong = generator.random(len(words)) < WRONG_WORDS
            others = generator.choice(all_words, len(words))
            outputs.append(" ".join(np.where(is_wrong, others, words)))
        write_lines(folder / f"system{system}", outputs)


def _command_seconds(folder: Path, arguments: str) -> float:
    """Return the CPU time of a command that may write a folder called `new`."""
    shutil.rmtree(folder / "new", ignore_errors=True)
    command = [str(Path(sys.executable).with_name("pbdmt")), *arguments.split()]
    before = child_seconds()
    with (folder / "input").open() as text:
        subprocess.run(command, cwd=folder, stdin=text, check=True, capture_output=True)
    return child_seconds() - before


def _translator_seconds(folder: Path) -> float:
    """Loading the model counts, and importing the package does not."""
    start = time.process_time()
    Translator.load(folder / "model").translate(list(read_lines(folder / "input")))
    return time.process_time() - start


def _comparisons(systems: int) -> dict[str, str]:
    files = " ".join(f"system{system}" for system in range(systems))
    plain = f"compare {files} --ref text.de --source text.en --to de"
    return {"compare": plain, "compare --html": f"{plain} --html page.html"}


def _command_timers(folder: Path, arguments: dict[str, str]) -> dict[str, _Timer]:
    return {name: partial(_command_seconds, folder, words) for name, words in arguments.items()}


def _timers(folder: Path, study: str) -> dict[str, _Timer]:
    arguments = {
        "corpus": "corpus text.en text.de --pair en-de",
        "init": "init new --pair en-de --train text.en text.de",
        "plan": f"plan --study {study}",
        "run --dry-run": f"run --dry-run --config study={study}",
        "status": f"status --study {study}",
        "store": f"store --study {study}",
        "translate": "translate model",
        "score": "score system0 --ref text.de --to de",
        **_comparisons(SYSTEMS),
    }
    return _command_timers(folder, arguments) | {"Translator": partial(_translator_seconds, folder)}


def _conversion_timers(folder: Path) -> dict[str, _Timer]:
    """These read only a model, and so have one size."""
    _command_seconds(folder, "export model exported --format fairseq")
    files = "--dictionary exported/dict.en.txt --sentencepiece exported/sentencepiece.model"
    arguments = {
        "export": "export model new --format ctranslate2",
        "import": f"import exported/model.pt new --from en --to de {files}",
    }
    return _command_timers(folder, arguments)


def commands() -> Figures:
    """CPU seconds. Commands that read a study get `demo` as the small one, and `paper`."""
    torch.set_num_threads(1)
    project = trained(TRANSFORMER)
    figures: Figures = {"lines": SIZES, "systems": SYSTEMS, "training_budget": project.plan.budget}
    for (size, lines), study in zip(SIZES.items(), ("demo", "paper"), strict=True):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            shutil.copytree(project.store[TRANSFORMER], folder / "model")
            _write_files(folder, project, lines, SYSTEMS)
            timers = _timers(folder, study)
            if size == "small":
                timers |= _conversion_timers(folder)
            figures[size] = {key: spread(values) for key, values in in_turns(timers).items()}
    return figures


def compare() -> Figures:
    """The CPU seconds of `pbdmt compare` for as many systems as a shared task has."""
    systems = 20
    lines = 2000
    with tempfile.TemporaryDirectory() as name:
        _write_files(Path(name), build(DEV), lines, systems)
        seconds = in_turns(_command_timers(Path(name), _comparisons(systems)))
    timings = {key: spread(values) for key, values in seconds.items()}
    return {"systems": systems, "lines": lines, **timings}
