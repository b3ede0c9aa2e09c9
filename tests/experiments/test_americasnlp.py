"""The study `americasnlp` has the settings that `pbdmt init` writes for its corpora."""

from dataclasses import replace
from functools import cache

import pytest
import tiny
from starter.helpers import survey_of_mirrored

from pbdmt.files.yaml_files import read_yaml
from pbdmt.starter.recipe import Recipe
from pbdmt.starter.sizing import SIZES
from pbdmt.study.base import merged
from pbdmt.workflow.project import Project

LANGUAGES = ["aym", "bzd", "cni", "hch"]


@pytest.fixture(scope="module")
def plan():
    return Project.load({"study": "americasnlp"}).plan


def test_all_directions_share_one_parent_and_have_a_best_model(plan):
    parents = {plan.specs[f"multilingual-parent-es-{code}"].initialise for code in LANGUAGES}
    assert len(parents) == 1
    assert {f"best-es-{code}" for code in LANGUAGES} <= set(plan.specs)


@pytest.fixture(scope="module")
def size_of(plan):
    @cache
    def size(code):
        corpus = plan.study.corpora[f"americasnlp_{code}_train"]
        return survey_of_mirrored(corpus, ("es", code)).size

    return size


@tiny.needs_shared
def test_further_pairs_change_only_the_parent_which_has_half_of_inits_schedule(plan, size_of):
    more = Project.load({"study": "americasnlp_more"}).plan
    for code in LANGUAGES:
        name = f"transformer-es-{code}"
        assert more.keys[name] == plan.keys[name]
        others = {other: size_of(other) for other in {*LANGUAGES, "gn", "nah", "tar"} - {code}}
        expected = Recipe(replace(SIZES[-1], share=0.5), size_of(code)).task(None, others)
        task = more.study.tables.methods.directions[f"es-{code}"]
        assert set(task.more) == {f"es-{other}" for other in others}
        assert task.multilingual.training == expected["multilingual"]["training"]
        assert task.multilingual_vocabulary.size == expected["multilingual_vocabulary"]["size"]


@tiny.needs_shared
def test_its_settings_are_inits_but_for_the_position_scale(plan, size_of):
    study = read_yaml(tiny.ROOT / "config/studies/americasnlp.yaml")
    scaled = {"network": {"position_scale": 3}}
    for code in LANGUAGES:
        recipe = Recipe(SIZES[-1], size_of(code))
        task = study["tables"]["methods"]["directions"][f"es-{code}"]
        others = {other: size_of(other) for other in LANGUAGES if other != code}
        assert recipe.task(None, others).items() <= task.items()
        assert task["vocabulary"] == recipe.vocabulary(recipe.pairs)
        translator = merged(study["translator"], task["translator"])
        teacher = merged(study["language_model"], task["language_model"])
        assert merged(scaled, translator) == recipe.translator()
        assert merged(scaled, teacher) == recipe.language_model()
        assert study["distillation"] == recipe.distillation()
        assert study["decoding"] == recipe.decoding()
        assert study["tables"]["methods"]["searches"] == recipe.searches()
