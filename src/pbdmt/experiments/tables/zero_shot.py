"""Table 3 of the paper: directions between languages that were never paired with each other.

m-Transformer   one plain model for all the trained directions
mRASP2          with code-switching, monolingual text and a contrastive loss
PBD-MT          mRASP2 with the two PBD losses

These are the models of Table 1, with no further training.
"""

from collections.abc import Sequence

from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.multilingual import (
    M_TRANSFORMER,
    MRASP2,
    PBD_MT,
    MultilingualSystems,
)
from pbdmt.study.base import sides
from pbdmt.study.table_settings import MultilingualTable
from pbdmt.study.tables import Claim, Column, Table

SYSTEMS = (M_TRANSFORMER, MRASP2, PBD_MT)


def _means_by_language(columns: Sequence[Column]) -> dict[Column, tuple[Column, ...]]:
    """Group the columns as the paper does: into each language from all others, and out of it."""
    groups: dict[Column, list[Column]] = {}
    for column in columns:  # this fixes the order: each source language in turn, into it first
        source, _ = sides(column.direction)
        for direction in (f"x-{source}", f"{source}-x"):
            groups.setdefault(Column(column.test_set, direction), [])
    for column in columns:
        source, target = sides(column.direction)
        for direction in (f"x-{target}", f"{source}-x"):
            groups.setdefault(Column(column.test_set, direction), []).append(column)
    groups = {group: members for group, members in groups.items() if members}
    if len(groups) >= len(columns):  # the means would make the table no narrower
        return {}
    return {group: tuple(members) for group, members in groups.items()}


def build(specs: Specs, settings: MultilingualTable, name: str) -> Table:
    systems = MultilingualSystems(specs)
    columns = systems.data.columns(settings.test)
    return Table(
        name=name,
        title="Zero-shot translation (Table 3)",
        caption=(
            "No model saw parallel text of these pairs. The average is over the directions. The "
            "paper's gain of 1.24 sets PBD-MT's mean of 12 summary cells against mRASP2's mean of "
            "30 directions; like for like it is 1.08, which is the published gain that we show."
        ),
        columns=columns,
        groups=_means_by_language(list(columns)),
        overlap=systems.data.overlap(name, columns),
        language_samples=systems.data.language_samples(columns),
        withheld="pair",
        seed_spread=1.0,
        rows=tuple(systems.row(system, settings.test) for system in SYSTEMS),
        claims=tuple(
            Claim(
                text=f"Zero-shot: PBD-MT beats {rival}",
                better=PBD_MT,
                worse=rival,
                source="published",
            )
            for rival in (MRASP2, M_TRANSFORMER)
        ),
    )


TABLE = TableDeclaration(
    summary="Table 3: directions without parallel text.",
    settings=MultilingualTable,
    build=build,
    place=30,
)
