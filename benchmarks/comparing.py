"""The time that `pbdmt compare` takes for many systems, from its start to its end."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.bench import DEV, Figures, build, dev_set, in_turns, spread
from pbdmt.corpus.text import write_lines

SYSTEMS = 20
LINES = 2000
WRONG_WORDS = 0.3
"""This share of each system's words is drawn at random, so that no two have a line in common."""


def _write_files(folder: Path) -> float:
    """Each line is two of Multi30k's captions, and so as long as one of news. Returns its words."""
    generator = np.random.default_rng(0)
    english, german = dev_set(build(DEV))
    pairs = generator.integers(len(german), size=(LINES, 2))
    write_lines(folder / "source", (f"{english[a]} {english[b]}" for a, b in pairs))
    reference = [f"{german[a]} {german[b]}".split() for a, b in pairs]
    write_lines(folder / "reference", map(" ".join, reference))

    all_words = np.array([word for words in reference for word in words])
    for system in range(SYSTEMS):
        lines = []
        for words in reference:
            is_wrong = generator.random(len(words)) < WRONG_WORDS
            others = generator.choice(all_words, len(words))
            lines.append(" ".join(np.where(is_wrong, others, words)))
        write_lines(folder / f"system{system}", lines)
    return len(all_words) / LINES


def _seconds(folder: Path, *options: str) -> float:
    """The CPU time, which on an idle machine is the time that one waits."""
    systems = [str(folder / f"system{system}") for system in range(SYSTEMS)]
    texts = ["--ref", str(folder / "reference"), "--source", str(folder / "source"), "--to", "de"]
    command = [str(Path(sys.executable).with_name("pbdmt")), "compare", *systems, *texts, *options]
    before = os.times()
    subprocess.run(command, check=True, capture_output=True)
    after = os.times()
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system


def compare() -> Figures:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        words = _write_files(folder)
        seconds = in_turns(
            {
                "seconds": partial(_seconds, folder),
                "seconds_with_page": partial(_seconds, folder, "--html", str(folder / "page.html")),
            }
        )
    timings = {key: spread(values) for key, values in seconds.items()}
    return {"systems": SYSTEMS, "lines": LINES, "words_a_line": words, **timings}
