"""Recipes: hashes of how translations are made, whatever their seed and their test sets.

Recorded runs hold them, so a change here makes every recorded run look outdated.
"""

from pbdmt.study.keys import fingerprint, key
from pbdmt.study.plan import Plan
from pbdmt.study.specs.base import Spec
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import MultiwayTranslationSpec, TranslationSpec
from pbdmt.study.tables import Row, Table


def _key_without_seed_and_test_sets(plan: Plan, spec: Spec) -> str:
    assert isinstance(spec, TranslationSpec | MultiwayTranslationSpec)
    model_name = spec.chain[-1].model if isinstance(spec, TranslationSpec) else spec.model
    model = plan.specs[model_name]
    if isinstance(model, ModelSpec):  # a model from outside has no seed
        model = model.with_changes(seed=1)
    keys = {**plan.keys, model_name: key(model, plan.keys.__getitem__)}
    return key(spec.with_changes(test_sets={}), keys.__getitem__)


def translation_recipe(plan: Plan, translation: str) -> str:
    """The recipe that a row would have if this were its only translation."""
    return fingerprint([_key_without_seed_and_test_sets(plan, plan.specs[translation])])


def recipes_served_by(plan: Plan, translation: str) -> list[str]:
    """Timing changes no word, so a timed translation also serves a table that is not timed."""
    spec = plan.specs[translation]
    variants = [spec]
    if isinstance(spec, TranslationSpec) and spec.timed:
        variants.append(spec.with_changes(timed=False))
    return [fingerprint([_key_without_seed_and_test_sets(plan, variant)]) for variant in variants]


def row_recipe(plan: Plan, table: Table, row: Row) -> str:
    if row.files:
        return fingerprint(["outside"])  # nothing is known of how they were made
    names = dict.fromkeys(row.translations(table.name, row.seeds[0]).values())
    return fingerprint([_key_without_seed_and_test_sets(plan, plan.specs[name]) for name in names])
