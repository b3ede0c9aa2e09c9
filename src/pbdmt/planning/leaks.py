"""What a table's models saw that its scores must not rest on: test lines, or withheld pairs."""

from collections.abc import Iterable

from pbdmt.errors import PbdmtError, at
from pbdmt.study.base import Ref, sides
from pbdmt.study.plan import ancestry, distinct
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.outside_models import learned_by_parents
from pbdmt.study.tables import Table


def _check_withheld(table: Table, direction: str, ancestors: Iterable[Ref]) -> None:
    """Refuse a row that learnt from the parallel text that its table withholds.

    `ancestors` are the row's models with their teachers, parents, dictionaries and data.
    """
    if table.withheld is None:
        return
    pairs_seen = {ref: ref.spec.learns_from_pairs() for ref in ancestors}
    languages = set(sides(direction))
    culprits = [name for name, pairs in pairs_seen.items() if languages in pairs]
    if culprits:
        raise PbdmtError(
            f"{direction} does not belong in this table: parallel text of that pair was seen by "
            f"{', '.join(culprits)}. Remove that text, or test another direction."
        )
    has_parallel_text: set[str] = set()
    for pairs in pairs_seen.values():
        has_parallel_text.update(*pairs)
    if table.withheld == "language" and languages <= has_parallel_text:
        raise PbdmtError(
            f"{direction} is not unsupervised, since both languages have parallel text with "
            "others. Move it to zero_shot."
        )


def with_data_checked(table: Table) -> Table:
    """Refuse a row that saw what the table withholds, and note which data each row uses."""
    if not table.withheld and not table.kinds_of_data:
        return table
    rows = []
    for row in table.rows:
        kinds_used = set()
        for direction, chain in row.chains.items():
            ancestors = ancestry(model for hop in chain for model in hop.models)
            with at(f"tables.{table.name}: {row.system}"):
                _check_withheld(table, direction, ancestors)
            for kind, texts in table.kinds_of_data.items():
                if any(text in ancestors for text in texts):
                    kinds_used.add(kind)
        rows.append(row.with_changes(uses=tuple(sorted(kinds_used))))
    return table.with_changes(rows=tuple(rows))


def with_seen_text(table: Table) -> Table:
    """Note the development sets of its models, and what their parents from outside learned."""
    models = [model for row in table.rows for model in row.models]
    specs = [model.spec for model in models if isinstance(model.spec, ModelSpec)]
    dev_sets = [data.text for spec in specs for data in spec.dev if data.text]
    overlap = table.overlap.spec.with_changes(learned=learned_by_parents(ancestry(models)))
    return table.with_changes(
        dev_sets=tuple(distinct(dev_sets)), overlap=Ref(table.overlap, overlap)
    )
