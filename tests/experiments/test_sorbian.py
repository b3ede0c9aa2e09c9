"""The study `sorbian` has the settings that `pbdmt init` writes for its corpus."""

import tiny
from starter.helpers import survey_of_mirrored

from pbdmt.files.yaml_files import read_yaml
from pbdmt.starter import held_out
from pbdmt.starter.draft import Draft
from pbdmt.starter.fitting import fit_to_time
from pbdmt.starter.machine import Machine
from pbdmt.starter.recipe import Recipe
from pbdmt.study.base import merged
from pbdmt.workflow.project import Project


@tiny.needs_shared
def test_sorbian_has_what_init_writes_for_one_core_hour_and_for_ten(monkeypatch, tmp_path):
    monkeypatch.setattr(Machine, "flops_per_second", lambda *_: 160e9)
    monkeypatch.setattr("pbdmt.starter.machine.available_cpu_count", lambda: 2)
    corpus = Project.load({"study": "sorbian"}).plan.study.corpora["sorbian_train"]
    survey = survey_of_mirrored(corpus, ("hsb", "de"))

    draft = Draft(tmp_path, {"train": survey}, None, None)
    held_out.draw_sets(tmp_path, draft.surveys, earlier={})
    recipe = Recipe(fit_to_time(draft, Machine(), 3600).size, survey.size)

    study = read_yaml(tiny.ROOT / "config/studies/sorbian.yaml")
    assert study["vocabulary"] == recipe.vocabulary(recipe.pairs)
    assert study["translator"] == recipe.translator()
    assert study["language_model"] == recipe.language_model()
    assert study["distillation"] == recipe.distillation()

    recipe = Recipe(fit_to_time(draft, Machine(), 10 * 3600).size, survey.size)
    row = study["tables"]["ablation"]["rows"]["Transformer, whole schedule"]
    longer = merged(study, row["study"])
    assert longer["vocabulary"] == recipe.vocabulary(recipe.pairs)
    assert longer["translator"] == recipe.translator()
