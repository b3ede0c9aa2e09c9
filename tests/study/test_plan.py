import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
from tiny import LM, PBD, TRANSFORMER

from pbdmt import PbdmtError
from pbdmt.files.yaml_files import read_yaml
from pbdmt.study.specs.models import ModelSpec
from pbdmt.workflow.project import Project

STUDENTS = {PBD, "pbd-mt-w-o-encoder-loss-en-qaa", "pbd-mt-w-o-decoder-loss-en-qaa"}


def new_work(config=None, **changes):
    """The specs that the change makes necessary, by stage."""
    before = tiny.project().plan
    plan = tiny.project(config, **changes).plan
    found = {}
    for name, key in plan.keys.items():
        if before.keys.get(name) != key:
            found.setdefault(plan.specs[name].stage, set()).add(name)
    return found


@pytest.mark.parametrize(
    "path", sorted((tiny.ROOT / "config/studies").glob("*.yaml")), ids=lambda p: p.stem
)
def test_shipped_studies_plan_offline_and_hold_out_all_their_sets(path):
    plan = Project.load({"study": path.stem}).plan
    used = {name for _, table in plan.study.tables if table for name in table.evaluated_on}
    held_out = set(plan.study.held_out)
    assert all({name, plan.study.corpora[name].part_of} & held_out for name in used)


def test_planning_and_scoring_import_only_what_they_need():
    code = """
import sys
import pbdmt.jobs.run, pbdmt.reporting.tables
project = pbdmt.workflow.project.Project.load({})
assert "sacrebleu" not in sys.modules
import pbdmt.workflow.opening, pbdmt.workflow.closing
assert not pbdmt.workflow.staleness.kept_results(project, "ablation")
assert "pandas" not in sys.modules
import pbdmt.workflow.results.tables
assert "matplotlib" not in sys.modules
import pbdmt.workflow.results.record
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_rows_differ_only_in_their_objectives_and_the_teacher_sees_only_their_pairs():
    specs = tiny.project().plan.specs
    assert {name: list(specs[name].objectives)[1:] for name in STUDENTS} == {
        PBD: ["encoder_pbd", "decoder_pbd"],
        "pbd-mt-w-o-encoder-loss-en-qaa": ["decoder_pbd"],
        "pbd-mt-w-o-decoder-loss-en-qaa": ["encoder_pbd"],
    }
    assert (
        specs[PBD].with_changes({"objectives": {"encoder_pbd": None, "decoder_pbd": None}})
        == specs[TRANSFORMER]
    )
    assert [specs[PBD].objectives[f"{s}_pbd"].stack for s in ("encoder", "decoder")] == [
        "encoder",
        "decoder",
    ]
    assert specs[LM].data == specs[PBD].data


def test_what_does_not_matter_changes_no_key():
    spelt_out = {"network": {"norm": "pre"}, "training": {"learning_rate": "1e-2"}}
    assert (
        new_work(
            {"mirror": "m", "budget": 1},
            description="new",
            translator=spelt_out,
            held_out=["test", "dev"],
        )
        == {}
    )


def test_a_beam_size_only_translates_and_scores():
    assert set(new_work(decoding={"beam": 3})) == {"translate", "score"}


def test_a_learning_rate_retrains_that_model_and_its_students():
    rate = {"training": {"learning_rate": 0.02}}
    assert new_work(models={TRANSFORMER: rate}) == {
        "train_model": {TRANSFORMER},
        "translate": {"ablation.transformer.en-qaa.seed1"},
        "score": {"scores.ablation.transformer.en-qaa.seed1"},
    }
    assert new_work(models={LM: rate})["train_model"] == {LM, *STUDENTS}


def test_a_later_test_set_retrains_nothing():
    found = new_work(
        corpora={"new": {"generated": {"lines": 5, "seed": 9}}},
        tables={"ablation": {"test": ["test", "new"]}},
    )
    assert set(found) == {"read_corpus", "measure_overlap", "translate", "score"}


def test_a_seed_reaches_the_teacher_unless_the_study_shares_it():
    students = {f"{name}.seed2" for name in (TRANSFORMER, *STUDENTS)}
    assert new_work({"seeds": [1, 2]})["train_model"] == {f"{LM}.seed2", *students}
    assert new_work({"seeds": [1, 2]}, shared_teachers=True)["train_model"] == students
    assert new_work(rows={"Transformer": {"seeds": [1, 5]}})["train_model"] == {
        f"{TRANSFORMER}.seed5"
    }


def test_a_budget_scales_every_schedule_and_no_data():
    assert set(new_work({"budget": 0.5})) == {"train_model", "translate", "score"}
    plan = tiny.project(
        {"budget": 0.5}, models={LM: {"training": {"steps": 100, "warmup": 10}}}
    ).plan
    assert {
        (s.training.steps, s.training.warmup)
        for s in plan.specs.values()
        if isinstance(s, ModelSpec)
    } == {(3, 0), (50, 5)}


def test_rows_can_be_added_and_left_out():
    rows = {
        "PBD-MT": None,
        "Half L_d": {"like": "PBD-MT", "with": {"objectives": {"decoder_pbd": {"weight": 0.5}}}},
    }
    plan = tiny.project(rows=rows, models={PBD: {"network": {"dropout": 0.3}}}).plan
    added = plan.specs["half-l-d-en-qaa"]
    assert (added.objectives["decoder_pbd"].weight, added.network.dropout) == (0.5, 0.3)
    assert PBD not in plan.specs
    assert len(plan.tables["ablation"].claims) == 3


def test_a_files_content_is_in_the_key_and_its_path_is_not():
    def key(path):
        corpora = {"train": {"generated": None, "files": {"en": path, "qaa": path}}}
        return tiny.project(corpora=corpora).plan.keys[TRANSFORMER]

    Path("a").write_text("one\n")
    first = key("a")
    assert key(shutil.copy("a", "b")) == first
    Path("a").write_text("two\n")
    assert key("a") != first


def test_a_job_whose_key_left_the_plan_fails():
    entry = tiny.project().store[TRANSFORMER].name
    with pytest.raises(PbdmtError, match="no longer in the plan"):
        tiny.project({"budget": 0.5}).spec_in(entry)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"translator": {"training": {"learnig_rate": 1}}},
            "tiny.yaml: translator.training: unknown key 'learnig_rate'. "
            "Did you mean 'learning_rate'?",
        ),
        (
            {"translator": {"training": {"steps": -1}}},
            "translator.training.steps: Input should be greater than 0, not -1",
        ),
        ({"vocabulary": 4000}, "vocabulary: expected lines of `key: value`, not 4000"),
        ({"translator": None}, "translator: this key is required"),
        ({"translator": {"network": {"heads": 3}}}, "divisible by 3 heads"),
        (
            {"translator": {"network": {"position_scale": 3, "norm": "post"}}},
            "position_scale must be 1",
        ),
        ({"translator": {"network": {"max_positions": 16}}}, "lower cleaning.max_tokens"),
        (
            {"translator": {"network": {"layers": {"decoder": None}}}},
            "do not suit a network without a decoder",
        ),
        ({"language_model": None}, "add `language_model`"),
        ({"language_model": {"training": {"select": "bleu"}}}, "has no such score"),
        ({"tables": {"ablation": {"direction": "en-qax"}}}, "corpus train: unknown language 'qax'"),
        ({"tables": {"ablation": {"direction": "english"}}}, "not a direction such as en-de"),
        ({"tables": {"ablation": {"dev": "devv"}}}, "unknown corpus 'devv'. Did you mean 'dev'?"),
        ({"tables": {"ablation": None}}, "name at least one of supervised"),
        (
            {"corpora": {"dev": {"generated": None, "files": {"en": "gone", "qaa": "gone"}}}},
            "there is no file",
        ),
        ({"distillation": {"layer": -3}}, "no layer -3 in the 2-layer encoder"),
        ({"models": {"transformer": {}}}, f"Did you mean '{TRANSFORMER}'?"),
        ({"models": {PBD: {"trainig": {}}}}, f"models.{PBD}: unknown key 'trainig'"),
        ({"models": {PBD: {"seed": 2}}}, "takes the row's `seeds`"),
        (
            {"models": {PBD: {"objectives": {"encoder_pbd": {"teacher": TRANSFORMER}}}}},
            "not a language model",
        ),
        (
            {"models": {LM: {"initialise": [{"model": PBD, "parts": ["embeddings.*"]}]}}},
            "depend on themselves",
        ),
        ({"rows": {"New": {"like": "Transformr"}}}, "Did you mean 'Transformer'?"),
        ({"rows": {"PBD-MT": {"like": "PBD-MT"}}}, "another row has this name"),
        ({"config": {"sedes": [1]}}, "--config: unknown key 'sedes'. Did you mean 'seeds'?"),
        ({"config": {"budget": 0}}, "budget: Input should be greater than 0"),
        ({"config": {"study": "multi30"}}, "Did you mean 'multi30k'?"),
    ],
)
def test_mistakes_are_refused_by_name(changes, message):
    with pytest.raises(PbdmtError, match=re.escape(message)):
        tiny.project(**changes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"a: 1\nb: [\n", "line 3 is not valid YAML"),
        (b"a:\n\tb: 1\n", "Line 2 has a tab"),
        ("a: 1\nb:\xa02\nc: 3".encode(), "Line 2 has a no-break space"),
        (b"a: 1\na: 2\n", "line 2 repeats the key 'a'"),
        (b"a: \xe9\n", "as UTF-8"),
    ],
)
def test_bad_yaml_is_explained(text, message):
    Path("x").write_bytes(text)
    with pytest.raises(PbdmtError, match=message):
        read_yaml(Path("x"))


def test_no_is_norwegian():
    Path("x").write_text("{no: yes, flag: false}")
    assert read_yaml(Path("x")) == {"no": "yes", "flag": False}
