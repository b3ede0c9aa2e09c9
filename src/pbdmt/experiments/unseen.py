"""Tables 3 and 4 of the paper: directions that had no parallel text."""

from collections.abc import Sequence
from typing import Any

from pbdmt.experiments.data import Specs
from pbdmt.experiments.multilingual import M_TRANSFORMER, MRASP, MRASP2, PBD_MT, Multilingual
from pbdmt.study.base import sides
from pbdmt.study.table_settings import MultilingualTable
from pbdmt.study.tables import Claim, Column, Table


def _table(
    specs: Specs, settings: MultilingualTable, name: str, rivals: Sequence[str], **fields: Any
) -> Table:
    systems, label = Multilingual(specs), name.replace("_", "-").capitalize()
    columns = systems.data.columns(settings.test)
    return Table(
        name=name,
        columns=columns,
        overlap=systems.data.overlap(name, columns),
        language_samples=tuple(dict.fromkeys([*systems.data.dev.values(), *columns.values()])),
        rows=tuple(systems.row(system, settings.test) for system in (*rivals, PBD_MT)),
        claims=tuple(
            Claim(
                text=f"{label}: PBD-MT beats {rival}",
                better=PBD_MT,
                worse=rival,
                source="published",
            )
            for rival in reversed(rivals)
        ),
        **fields,
    )


def _by_language(settings: MultilingualTable) -> dict[Column, tuple[Column, ...]]:
    """The paper's cells: into each language from all others, and out of it."""
    groups: dict[Column, tuple[Column, ...]] = {}
    for direction, names in settings.test.items():
        source, target = sides(direction)
        for name in names:
            for label in (f"x-{target}", f"{source}-x"):
                group = Column(name, label)
                groups[group] = (*groups.get(group, ()), Column(name, direction))
    columns = sum(map(len, settings.test.values()))
    return groups if len(groups) < columns else {}


def zero_shot(specs: Specs, settings: MultilingualTable) -> Table:
    return _table(
        specs,
        settings,
        "zero_shot",
        (M_TRANSFORMER, MRASP2),
        title="Zero-shot translation (Table 3)",
        caption=(
            "No model saw parallel text of these pairs. The average is over the directions. The "
            "paper's gain of 1.24 sets PBD-MT's mean of 12 summary cells against mRASP2's mean of "
            "30 directions; like for like it is 1.08, which is the published gain that we show."
        ),
        withheld="pair",
        seed_spread=1.0,
        groups=_by_language(settings),
    )


def unsupervised(specs: Specs, settings: MultilingualTable) -> Table:
    return _table(
        specs,
        settings,
        "unsupervised",
        (M_TRANSFORMER, MRASP, MRASP2),
        title="Unsupervised translation (Table 4)",
        caption="One language of each pair has no parallel text at all.",
        remarks={
            "m-Transformer never saw it.": (M_TRANSFORMER,),
            "mRASP saw it only as substituted source words.": (MRASP,),
        },
        withheld="language",
        seed_spread=3.0,
    )
