"""The talk's table of dual transfer by the number of the child's pairs, from none upwards.

dual transfer           the parent's encoder learns with the rest of the parent
frozen parent encoder   it stays the BERT's body, which the child's embeddings were trained for,
                        so that the child can translate before it has seen a pair
"""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import Field, NonNegativeInt

from pbdmt.errors import PbdmtError
from pbdmt.experiments.data.corpora import columns_of
from pbdmt.experiments.data.transfer import SOURCE, transferred_sides
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.transfer import DUAL, TransferSystems
from pbdmt.study.base import slug
from pbdmt.study.table_settings import TransferTable
from pbdmt.study.tables import Claim, Column, Table, row_by_columns, size_label

FROZEN = f"{DUAL}, frozen parent encoder"


class TransferSizeTable(TransferTable):
    """Dual transfer against the size of the child's corpus."""

    sizes: tuple[NonNegativeInt, ...] = Field(min_length=2)
    """Numbers of pairs, from the start of the training text."""


def _claims(column_of_size: Mapping[int, Column]) -> tuple[Claim, ...]:
    claims = []
    if 0 in column_of_size:
        claims.append(
            Claim(
                text="With no child pairs, freezing the parent's encoder helps",
                better=FROZEN,
                worse=DUAL,
                columns=(column_of_size[0],),
                source="published",
            )
        )
    with_pairs = tuple(column for size, column in column_of_size.items() if size > 0)
    if with_pairs:
        claims.append(
            Claim(
                text="With child pairs, it does better unfrozen",
                better=DUAL,
                worse=FROZEN,
                columns=with_pairs,
                source="published",
            )
        )
    return tuple(claims)


def build(specs: Specs, settings: TransferSizeTable, name: str) -> Table:
    systems = TransferSystems(specs, name)
    parent = systems.data.parent(settings.parent)
    child = systems.data.parallel(settings.direction, settings)
    test_sets = columns_of(specs, {settings.direction: settings.test})
    if len(test_sets) > 1 or SOURCE not in transferred_sides(parent, child):
        raise PbdmtError(
            "this table takes one test set, and a parent with another source language."
        )
    (test_set,) = test_sets.values()
    column_of_size = {
        size: Column(size_label(size), child.direction) for size in sorted(settings.sizes)
    }
    rows = []
    for system in (DUAL, FROZEN):
        models = {}
        for size, column in column_of_size.items():
            smaller_child = replace(child, first=size)
            model = systems.dual_transfer(parent, smaller_child, frozen_encoder=system == FROZEN)
            models[column] = systems.add(f"{slug(system)}-{size}-{child.direction}", model)
        rows.append(row_by_columns(system, models))
    return Table(
        name=name,
        title="Dual transfer by the size of the child's corpus",
        caption=f"The parent is {parent.direction}, and every column is of {settings.test[0]}.",
        columns=dict.fromkeys(column_of_size.values(), test_set),
        overlap=systems.data.overlap([parent, child], test_sets),
        rows=tuple(rows),
        claims=_claims(column_of_size),
        drawn=True,
    )


TABLE = TableDeclaration(
    summary=(
        "From the talk: dual transfer by the size of the child's corpus, with and without a frozen "
        "parent encoder. It is also a figure."
    ),
    settings=TransferSizeTable,
    build=build,
    place=90,
)
