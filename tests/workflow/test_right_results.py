"""A run's scores and models are what they seem, whatever happened to its files before."""

import contextlib
import csv
import json
import os
import shutil
from pathlib import Path

import pytest
import tiny
from starter.helpers import demo_tsv
from tiny import PBD, TRANSFORMER, snakemake
from typer.testing import CliRunner
from workflow.test_stages import RESULTS, TWO_ROWS, planned

from pbdmt import PbdmtError, Translator
from pbdmt.cli.main import app
from pbdmt.corpus.text import read_lines
from pbdmt.files.versioned import read_json, write_json
from pbdmt.jobs.winner import _unseen_rows
from pbdmt.starter.machine import Machine
from pbdmt.store.rechecks import MARK
from pbdmt.study.choosing import Choice
from pbdmt.workflow.opening import Opening
from pbdmt.workflow.results.tables import current_table

pytestmark = pytest.mark.slow

COUNTING = """
def terms(translation, references, source):
    return len(open("terms.txt").read())
"""
SETTINGS = {
    "rows": TWO_ROWS,
    "corpora": {
        "train": {"generated": None, "read": {"files": "a.tsv", "languages": ["en", "qaa"]}}
    },
    "decoding": {"beam": 3, "length_penalty": 2.5},
    "metrics": ["metric.py:terms"],
}


def project(**changes):
    return tiny.project(**SETTINGS | changes)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("right")
    with contextlib.chdir(folder):
        demo_tsv("a.tsv", "en", "qaa", lines=200)
        Path("metric.py").write_text(COUNTING)
        Path("terms.txt").write_text("one")
        project()
        snakemake("ablation")
    return folder


@pytest.fixture
def finished(first_run):
    shutil.copytree(first_run, Path.cwd(), dirs_exist_ok=True)
    return project()


def test_a_published_model_translates_as_its_row_did(finished):
    source = list(read_lines(finished.store["test.en-qaa"] / "en.txt"))
    scored = list(read_lines(RESULTS / "translations/ablation/transformer/test.en-qaa.seed1.txt"))
    translator = Translator.load(finished.public_model(TRANSFORMER))
    assert translator.translate(source, split=False) == scored
    assert translator.translate(source, split=False, beam=5, length_penalty=1) != scored

    project(decoding={"beam": 1})
    jobs = planned(snakemake("ablation", "-n"))
    assert (jobs["publish_model"], "train_model" in jobs) == (2, False)


def test_what_a_parent_learned_is_neither_held_out_nor_scored_nor_chooses(finished, monkeypatch):
    monkeypatch.setattr(Machine, "flops_per_second", lambda *_: 5e10)
    parent = str(finished.public_model(PBD))
    old = Path("a.tsv").read_text()
    new = Path(demo_tsv("new", "en", "qaa", lines=200, seed=9)).read_text()
    Path("grown.tsv").write_text(old + new)
    options = ["--pair", "en-qaa", "--train", "grown.tsv", "--finetune", parent]
    CliRunner().invoke(app, ["init", "mine", *options], catch_exceptions=False)
    held_out = [
        *read_lines(Path("mine/held-out/dev.en")),
        *read_lines(Path("mine/held-out/test.en")),
    ]
    assert len(held_out) > 10
    assert not set(held_out) & set(read_lines(finished.store["train.en-qaa.clean"] / "en.txt"))

    unseen = [line for line in new.splitlines(keepends=True) if line not in old]
    Path("half").write_text("".join([*old.splitlines(keepends=True)[:2], *unseen[:3]]))
    given = {
        name: {"generated": None, "read": {"files": file, "languages": ["en", "qaa"]}}
        for name, file in {"test": "half", "dev": "half"}.items()
    }
    task = {**tiny.SPLITS, "train": "more", "finetune": {"model": parent}}
    child = tiny.project(
        corpora=given | {"more": {"generated": {"lines": 200, "seed": 8}}},
        tables={"ablation": None, "methods": {"directions": {"en-qaa": task}}},
    )
    overlap = tiny.build(child, "methods.overlap")["methods.overlap"]
    assert read_json(overlap / "overlap.json")["test_sets"]["test.en-qaa"]["leaked"] == [1, 2]
    for search in child.plan.specs["best"].searches:
        store = tiny.build(child, search.spec.dev)
        assert ["\t".join(row) + "\n" for row in _unseen_rows(search.spec, store)] == unseen[:3]


def own_scores():
    rows = csv.DictReader((RESULTS / "scores.csv").read_text().splitlines())
    return {float(row["value"]) for row in rows if row["metric"] == "terms"}


def test_an_own_metric_scores_again_if_it_is_forced_or_its_data_changes(finished):
    assert own_scores() == {3}
    Path("terms.txt").write_text("three")
    snakemake("ablation", "--forcerun", "score_table")
    assert own_scores() == {5}

    def signature():
        table = project(metrics=[{"function": "metric.py:terms", "data": "terms.txt"}]).plan.tables
        return table["ablation"].metrics

    before = signature()
    Path("terms.txt").write_text("eleven")
    assert signature() != before
    named = project(metrics=[{"function": "metric.py:terms", "data": "terms.txt"}])
    scores = current_table(named, named.plan.tables["ablation"]).results.scores
    assert set(scores.query("metric == 'terms'")["value"]) == {6}


def test_a_damaged_folder_is_named_and_made_again_and_finished_models_stay(finished):
    (tokens,) = (data.tokens for data in finished.plan.specs[TRANSFORMER].data)
    offsets = finished.store[tokens] / "en.offsets"
    whole = offsets.read_bytes()
    weights = (finished.store[TRANSFORMER] / "model.safetensors").read_bytes()
    os.truncate(offsets, 80)
    os.truncate(finished.store[TRANSFORMER] / "model.safetensors", 100)
    output = snakemake("ablation")
    assert f"{offsets} is damaged" in output
    assert {"encode", "train_model"} <= planned(output).keys()
    assert not {"pretrain_lm", "train_pbd_mt", "translate"} & planned(output).keys()
    assert offsets.read_bytes() == whole
    assert (finished.public_model(TRANSFORMER) / "model.safetensors").read_bytes() == weights


def as_of_an_earlier_release():
    for name in (MARK, ".lineage.json", ".sizes.json", "learned.hashes", "decoding.json"):
        for path in RESULTS.rglob(name):
            path.unlink()


def test_an_old_result_is_made_again_only_if_a_fix_changes_it(finished):
    as_of_an_earlier_release()
    assert planned(snakemake("ablation", "-n")).keys() <= {
        "publish_model",
        "score_table",
        "ablation",
    }
    cleaned = finished.store["train.en-qaa.clean"]
    for language in ("en", "qaa"):
        with (cleaned / f"{language}.txt").open("a") as file:
            file.write("This line was never translated.\n")
    output = snakemake(str(finished.public_model(TRANSFORMER)))
    assert f"A fix changes {cleaned}" in output
    assert {"clean", "train_model"} <= planned(output).keys()
    assert "never" not in (cleaned / "en.txt").read_text()
    assert Translator.load(f"{finished.store[TRANSFORMER]}.replaced").translate(["A dog."])
    assert not Opening({"study": "tiny.yaml"}).changed_by_fixes


def test_trials_are_chosen_by_chrf_where_bleu_is_near_zero_and_an_old_choice_is_mended():
    tuned = tiny.project(rows={"Transformer": {"tune": {"network.dropout": [0.0, 0.2]}}})
    (name,) = (name for name, spec in tuned.plan.specs.items() if getattr(spec, "trials", ()))
    spec = tuned.plan.specs[name]
    store = tiny.build(tuned, *(trial.model for trial in spec.trials))

    def scores(*figures):
        for trial, (bleu, chrf) in zip(spec.trials, figures, strict=True):
            path = store[trial.model] / "metrics.json"
            write_json(path, read_json(path) | {"dev": {"bleu": bleu, "chrf": chrf, "loss": 1}})
        return Choice(spec, store).trial

    assert scores((9, 10), (8, 20)) == spec.trials[0]
    tiny.build(tuned, name)
    assert not Opening({"study": "tiny.yaml"}).changed_by_fixes
    assert scores((0.4, 10), (0.3, 20)) == spec.trials[1]
    assert Opening({"study": "tiny.yaml"}).changed_by_fixes == {tuned.plan.keys[name]}


def test_a_test_set_that_is_the_development_set_is_called_so(finished):
    def notices(each):
        table = each.plan.tables["ablation"]
        tiny.build(each, *table.corpora)
        return " ".join(current_table(each, table).notices)

    assert "development scores" not in notices(finished)
    twice = tiny.project(corpora={"test": {"generated": {"lines": 12, "seed": 2}}})
    assert "on test are development scores" in notices(twice)


def test_a_winner_of_both_directions_translates_both_and_has_a_score_for_each():
    others = dict.fromkeys(["Transformer", "R-Drop", "PBD-MT"])
    methods = {"directions": {"en-qaa": tiny.SPLITS}, "rows": others}
    best = tiny.build(tiny.project(tables={"ablation": None, "methods": methods}), "best")["best"]
    translator = Translator.load(best)
    forward = translator.translate(["A dog."], source="en", target="qaa")
    backward = translator.translate(["A dog."], source="qaa", target="en")
    assert translator.translate(["A dog."]) == forward != backward
    assert translator.translate(["A dog."], target="en") == backward
    assert json.loads((best / "choice.json").read_text())["reverse"] > 0


def test_an_outside_row_of_another_test_set_is_refused():
    reference = tiny.project(corpora={"test": {"generated": {"lines": 60}}})
    lines = list(read_lines(tiny.build(reference, "test.en-qaa")["test.en-qaa"] / "qaa.txt"))
    Path("theirs").write_text("\n".join(lines[:20] + lines[22:] + lines[:2]) + "\n")
    outside = tiny.project(
        corpora={"test": {"generated": {"lines": 60}}}, rows={"Theirs": {"files": "theirs"}}
    )
    with pytest.raises(PbdmtError, match=r"out of step with the test set .* line 21 on"):
        tiny.build(outside, "ablation.theirs.test.en-qaa.seed1")


def test_the_main_objective_is_in_the_key_and_an_added_pbd_loss_has_the_studys_default():
    model = tiny.whole().plan.specs["pbd-mt"]
    assert (
        model.key() != model.with_changes(objectives=dict(reversed(model.objectives.items()))).key()
    )
    added = model.with_changes(
        {"objectives": {"own": {"kind": "pbd", "stack": "encoder", "teacher": "lm"}}}
    )
    assert added.objectives["own"].switched_words == model.objectives["encoder_pbd"].switched_words


def test_a_trial_replaces_no_full_run_whose_mark_is_empty(finished):
    (RESULTS / ".budget").write_text("")
    assert tiny.project({"budget": 0.5}, **SETTINGS).public == RESULTS / "trials/budget-0.5"
