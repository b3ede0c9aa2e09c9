"""What users stored with each format version still opens. Never regenerate tests/stored.

Each folder has a study, its store and its record. In `1`, of commit 25eb912, PBD-MT was stopped
after step 4 of 6, and `finished` is what an unbroken run made. `58408eb` is a whole run of that
commit, with further seeds, a tuned row, a row with its own teacher, and a multilingual model.
"""

import csv
import re
import shutil
from pathlib import Path

import pytest
import tiny
import torch
from safetensors.torch import load_file

from pbdmt import Translator
from pbdmt.batching.examples import Examples
from pbdmt.files.versioned import read_json
from pbdmt.networks.stored import Model
from pbdmt.training.validation import probe_language_model
from pbdmt.workflow.project import Project
from pbdmt.workflow.results.record import record


@pytest.fixture
def project(request):
    shutil.copytree(
        tiny.ROOT / "tests/stored" / getattr(request, "param", "1"), ".", dirs_exist_ok=True
    )
    return Project.load({"study": "tiny.yaml"})


def test_the_study_has_the_same_keys(project):
    """A table may gain rows, but whatever was stored is still used."""
    assert set((project.results / "store").iterdir()) <= set(project.store.values())
    assert (project.results / "resume" / project.store[tiny.PBD].name).exists()


def test_training_goes_on_from_the_resume_state_token_store_and_cache(project, caplog):
    caplog.set_level("INFO")
    resumed = tiny.build(project, tiny.PBD)[tiny.PBD]
    assert "resuming after step 3" in caplog.text
    weights = [load_file(folder / "model.safetensors") for folder in (resumed, Path("finished"))]
    # A key's bias has no true gradient, so Adam moves it by rounding errors alone.
    compared = ({name: w for name, w in each.items() if "kv.bias" not in name} for each in weights)
    torch.testing.assert_close(*compared, atol=1e-3, rtol=0)


@torch.no_grad()
def test_the_models_compute_what_they_did(project):
    source = (project.store["test.en-qaa"] / "en.txt").read_text().splitlines()
    stored = (project.store["ablation.pbd-mt.en-qaa.seed1"] / "test.txt").read_text().splitlines()
    assert Translator.load("finished").translate(source, beam=2) == stored
    lm = Model.load(project.store[tiny.LM])
    figures = probe_language_model(lm, Examples(project.plan.specs[tiny.LM].dev, project.store, lm))
    then = read_json(project.store[tiny.LM] / "metrics.json")["dev"]
    assert figures["one_pass_log_loss"] == pytest.approx(then["one_pass_log_loss"], abs=1e-4)


@pytest.mark.parametrize("project", ["1", "58408eb"], indirect=True)
def test_the_record_gives_the_same_scores(project):
    def values():
        rows = csv.DictReader((project.recorded / "scores.csv").read_text().splitlines())
        return [(row["system"], row["metric"], row["value"]) for row in rows]

    before = values()
    for folder in (project.results / "store").glob("ablation.*.seed1-*"):
        shutil.rmtree(folder)
    record(project)
    assert set(before) <= set(values())


@pytest.mark.parametrize("project", ["58408eb"], indirect=True)
def test_a_whole_run_trains_and_translates_nothing_again(project):
    assert set((project.results / "store").iterdir()) == set(project.store.values())
    # LaTeX's captions explain the statistics, which may improve.
    tables = {path: path.read_text() for path in Path("results").rglob("tables/[!.]*[dv]")}
    ran = set(re.findall(r"rule (\w+):", tiny.snakemake("all", "record")))
    assert ran == {"publish_model", "score_table", "write_report", "record", "all"}
    assert tables == {path: path.read_text() for path in tables}
    source = (project.store["test.en-qaa"] / "en.txt").read_text().splitlines()
    stored = (project.results / "translations/ablation/pbd-mt/test.en-qaa.seed1.txt").read_text()
    translator = Translator.load(project.public_model(tiny.PBD))
    assert translator.translate(source, beam=2) == stored.splitlines()
