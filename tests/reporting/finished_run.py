"""For tests that start from a copy of the tiny study's finished store."""

import csv
import shutil
from pathlib import Path

import pytest
import sacrebleu

RESULTS = Path("results/tiny")
RECORDED = Path("results/recorded/tiny")
ONLY_BASELINE = dict.fromkeys(["PBD-MT", "PBD-MT w/o encoder loss", "PBD-MT w/o decoder loss"])


@pytest.fixture(autouse=True)
def _a_finished_run(built):
    """A test file that imports this gets the store for each of its tests."""
    shutil.copytree(built.folder / "results", "results")


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def plant(project, system, seed, wrong_lines):
    """Make a row's output the reference, with some lines wrong. Returns its BLEU."""
    reference = (project.store["test.en-qaa"] / "qaa.txt").read_text().splitlines()
    output = ["x"] * wrong_lines + reference[wrong_lines:]
    (project.store[f"ablation.{system}.en-qaa.seed{seed}"] / "test.txt").write_text(
        "\n".join(output) + "\n"
    )
    return sacrebleu.corpus_bleu(output, [reference]).score
