"""What a study can do with values: seeds, decoding by row, and extending any file."""

import shutil
from pathlib import Path

import pytest
import tiny
import yaml
from tiny import LM, PBD, TRANSFORMER

from pbdmt import PbdmtError, Translator
from pbdmt.study.plan import ancestry
from pbdmt.study.specs.models import ModelSpec
from pbdmt.workflow.opening import Opening
from pbdmt.workflow.project import Project


def seeds_behind(plan, translation):
    models = [ref for ref in plan.ancestry([translation]) if isinstance(ref.spec, ModelSpec)]
    return {str(model): model.spec.seed for model in models}


def test_a_seed_reaches_parents_teachers_and_the_model_that_made_the_text():
    plan = tiny.whole({"seeds": [1, 3]}).plan
    first, third = (seeds_behind(plan, f"nat.pbd-nat.en-qaa.seed{seed}") for seed in (1, 3))
    assert {"lm", "pbd-mt-parent", "pbd-nat-en-qaa"} < first.keys()
    assert set(first.values()) == {1}
    assert third == {f"{name}.seed3": 3 for name in first}


def test_a_cache_follows_its_teacher_and_a_teachers_own_seed_stays():
    plan = tiny.project({"seeds": [2]}, distillation={"cache": {}}).plan
    assert plan.specs[f"{LM}.cache.seed2"].teacher.spec.seed == 2
    plan = tiny.project({"seeds": [2]}, models={LM: {"seed": 7}}).plan
    assert seeds_behind(plan, "ablation.pbd-mt.en-qaa.seed2") == {LM: 7, f"{PBD}.seed2": 2}


def test_trials_run_once_and_the_winner_is_trained_with_each_seeds_teacher():
    rows = {"PBD-MT": {"seeds": [1, 2], "tune": {"network.dropout": [0.2, 0.3]}}}
    project = tiny.project(rows=rows)
    (first,), (second,) = (
        project.plan.specs[f"ablation.pbd-mt.en-qaa.seed{seed}"].chains["en-qaa"] for seed in (1, 2)
    )
    assert (first.model.spec.rule, second.model.spec.rule) == ("choose_trial", "train_pbd_mt")
    for one, other in zip(first.model.spec.trials, second.model.spec.trials, strict=True):
        assert one.model.key == other.model.key
        assert other.settings.objectives["decoder_pbd"].teacher.spec.seed == 2
    provenance = tiny.build(project, second.model)[second.model] / "provenance.json"
    settings = yaml.safe_load(provenance.read_text())["settings"]
    assert (settings["seed"], settings["objectives"]["decoder_pbd"]["teacher"]) == (
        2,
        f"{LM}.seed2",
    )


def test_a_study_of_an_earlier_release_goes_on_sharing_teachers_until_it_says_otherwise():
    def shares(study="tiny.yaml"):
        return f"{LM}.seed2" not in Project.load({"study": study}).plan.specs

    shutil.copytree(tiny.ROOT / "tests/stored/58408eb", ".", dirs_exist_ok=True)
    shutil.copy("tiny.yaml", "renamed.yaml")
    assert shares()
    assert shares("renamed.yaml")

    Opening({"study": "tiny.yaml"}).start_run(only_reports=False)
    shutil.rmtree(Project.load({"study": "tiny.yaml"}).store[f"{PBD}.seed2"])  # as forcing does
    assert shares()
    assert not shares("renamed.yaml")
    Path("tiny.yaml").write_text(Path("tiny.yaml").read_text() + "shared_teachers: false\n")
    assert not shares()


@pytest.mark.parametrize("steps", [100, tiny.SCHEDULE["steps"]])
def test_a_row_whose_name_spells_a_changed_models_keeps_its_own_settings(steps):
    rows = {"Transformer+": {"like": "Transformer", "with": {"training": {"steps": steps}}}}
    plan = tiny.project(rows=rows, models={TRANSFORMER: {"training": {"steps": 30}}}).plan
    (first,), *_, (last,) = (row.hops for row in plan.tables["ablation"].rows)
    assert (first.model.spec.training.steps, last.model.spec.training.steps) == (30, steps)


def test_a_name_under_models_means_the_rows_own_model_on_another_corpus():
    plan = tiny.project(
        corpora={"more": {"generated": {"lines": 100, "seed": 4}}},
        models={TRANSFORMER: {"initialise": [{"model": PBD}]}},
        rows={"More": {"like": "Transformer", "train": ["train", "more"]}},
    ).plan
    assert plan.specs["more-en-qaa"].initialise[0].model == f"{PBD}.on-train-more"


def test_equal_compute_ignores_a_change_to_one_model():
    def steps(**changes):
        tables = {"ablation": None, "controls": {"direction": "en-qaa", **tiny.SPLITS, "tune": {}}}
        plan = tiny.project(tables=tables, **changes).plan
        return plan.specs["transformer-equal-compute-controls-en-qaa"].training.steps

    assert steps(models={"lm-controls-en-qaa": {"network": {"layers": {"encoder": 6}}}}) == steps()


def test_a_row_with_its_own_decoding_shares_its_model():
    rows = {"Greedy": {"like": "Transformer", "decoding": {"beam": 1}}}
    project = tiny.project(rows=rows | {"PBD-MT": {"decoding": {"length_penalty": 2}}})
    assert project.store["greedy-en-qaa"] == project.store[TRANSFORMER]
    decoding = project.plan.specs["ablation.pbd-mt.en-qaa.seed1"].decoding
    assert (decoding.beam, decoding.length_penalty) == (2, 2)
    assert "their own decoding: PBD-MT; Greedy." in project.plan.tables["ablation"].caption

    store = tiny.build(project, "ablation.greedy.en-qaa.seed1")
    source = (store["test.en-qaa"] / "en.txt").read_text().splitlines()
    written = (store["ablation.greedy.en-qaa.seed1"] / "test.txt").read_text().splitlines()
    translator = Translator.load(store[TRANSFORMER])
    assert written == translator.translate(source, beam=1) != translator.translate(source, beam=2)


def plan_of(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)
    return Project.load({"study": path}).plan


def test_a_study_extends_a_file_elsewhere_whose_paths_stay_its_own():
    Path("base").mkdir()
    for name in ("train.en", "train.qaa", "out"):
        Path("base", name).write_text(f"{name}\n")
        Path(name).write_text("Another file of that name.\n")
    Path("base/mine.py").write_text("def loss(encoder, decoder): ...\ndef good(*_): return 1\n")
    own_loss = {"objectives": {"own": {"kind": "python", "file": "mine.py"}}}
    base = tiny.write_study(
        "base",
        corpora={
            "train": {"generated": None, "files": {"en": "train.en", "qaa": {"path": "train.qaa"}}}
        },
        metrics=["ter", "mine.py:good:lower"],
        rows={"Online": {"files": ["out"]}, "Own": {"like": "Transformer", "with": own_loss}},
    )
    keys = Project.load({"study": str(base)}).plan.keys
    assert plan_of("idea.yaml", "extends: base/tiny.yaml").keys == keys
    further = plan_of("more/more.yaml", "extends: ../idea.yaml\ndecoding: {beam: 3}")
    assert further.keys[PBD] == keys[PBD]
    assert (further.study.decoding.beam, further.tables["ablation"].metrics[1].name) == (3, "good")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: a.yaml", "circle"),
        ("extends: gone.yaml", "unknown study to extend 'gone.yaml'"),
        ("extends: demo\nonly: ablatoin", "Did you mean 'ablation'"),
        ("extends: demo\nonly: mask_matrix", "at least one table"),
    ],
)
def test_a_bad_extension_names_its_cause(text, message):
    with pytest.raises(PbdmtError, match=message):
        plan_of("a.yaml", text)


def test_a_study_takes_only_the_tables_that_it_names_with_the_same_keys():
    demo = Project.load({"study": "demo"}).plan
    plan = plan_of("idea.yaml", "extends: demo\nonly: [ablation]")
    assert (list(plan.tables), plan.figures) == (["ablation"], [])
    needed = ancestry(demo.table_inputs("ablation"))
    assert {job.key for job in plan.needed_by(())} == {job.key for job in needed}
