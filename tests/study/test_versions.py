"""A new version of an objective or a noise trains again only what uses it."""

import pytest
import tiny

from pbdmt.files.versioned import read_json
from pbdmt.study.model_settings import Substitution
from pbdmt.study.noises.infilling import Infilling
from pbdmt.study.objectives.contrastive import Contrastive
from pbdmt.study.specs.models import ModelSpec
from pbdmt.workflow.project import Project


def changed_models(before, after):
    return {name for name in after.of_kind(ModelSpec) if before[name] != after.keys[name]}


def test_a_new_version_of_an_objective_trains_only_its_models_and_their_children(monkeypatch):
    before = tiny.whole().plan.keys
    monkeypatch.setattr(Contrastive, "version", 2)
    assert changed_models(before, tiny.whole().plan) == {
        *("mrasp2", "mrasp2-parent", "mrasp2-finetuned-en-qac", "mrasp2-fully-nat-en-qaa"),
        *("pbd-mt", "pbd-mt-parent", "pbd-mt-finetuned-en-qac"),
        *("pbd-nat-en-qaa", "pbd-nat-w-o-encoder-loss-en-qaa"),
    }


def test_so_does_a_new_version_of_a_noise(monkeypatch):
    before = tiny.whole().plan.keys
    monkeypatch.setattr(Infilling, "version", 2)
    assert changed_models(before, tiny.whole().plan) == {"mbart", "mbart-finetuned-en-qac"}
    monkeypatch.setattr(Substitution, "version", 2)
    changed = changed_models(before, tiny.whole().plan)
    assert {"mrasp", "lm"} <= changed
    assert not {"m-transformer", "cemat", tiny.PBD} & changed


@pytest.mark.parametrize("table", ["ablation", "controls"])
def test_the_recorded_bilingual_students_keep_their_keys(table):
    plan = Project.load({"study": "multi30k"}).plan
    run = read_json(tiny.ROOT / f"results/recorded/multi30k/runs/{table}/pbd-mt.seed1.json")
    models = {n: f["key"] for n, f in run["made_from"].items() if f["stage"] == "train_model"}
    assert len(models) == 2
    assert models == {name: plan.keys[name] for name in models}
