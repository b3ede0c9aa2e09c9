"""A run's `recipe`: a hash of how its translations are made, whatever the seed and the test sets.

Recorded runs hold them, so a change here makes every recorded run look outdated.
"""

from pbdmt.study.base import Ref
from pbdmt.study.keys import fingerprint
from pbdmt.study.plan import Plan
from pbdmt.study.specs.translations import TranslationSpec
from pbdmt.study.tables import Row, Table


def _at_first_seed(row: Row, translation: Ref) -> TranslationSpec:
    spec = translation.spec_as(TranslationSpec, "translation")
    return spec.with_changes(chains={key: row.chains[key] for key in spec.chains}, test_sets={})


def recipes_served_by(row: Row, translation: Ref) -> list[str]:
    """List the recipe that a row would have if this were its only translation.

    Timing changes no word, so a timed translation also serves a table that is not timed.
    """
    spec = _at_first_seed(row, translation)
    variants = [spec, spec.with_changes(timed=False)] if spec.timed else [spec]
    return [fingerprint([variant.key()]) for variant in variants]


def row_recipe(plan: Plan, table: Table, row: Row) -> str:
    if row.files:
        return fingerprint(["outside"])  # nothing is known of how they were made
    names = dict.fromkeys(row.translations(table.name, row.seeds[0]).values())
    return fingerprint([_at_first_seed(row, plan.named[name]).key() for name in names])
