"""Table 4 of the paper: directions with a language that has no parallel text at all.

m-Transformer   never saw that language
mRASP           saw its words, where a dictionary put them into sources
mRASP2          also saw its monolingual text
PBD-MT          mRASP2 with the two PBD losses, whose teacher saw that text too

These are the models of Table 1, with no further training.
"""

from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.multilingual import (
    M_TRANSFORMER,
    MRASP,
    MRASP2,
    PBD_MT,
    MultilingualSystems,
)
from pbdmt.study.table_settings import MultilingualTable
from pbdmt.study.tables import Claim, Table

SYSTEMS = (M_TRANSFORMER, MRASP, MRASP2, PBD_MT)


def build(specs: Specs, settings: MultilingualTable, name: str) -> Table:
    systems = MultilingualSystems(specs)
    columns = systems.data.columns(settings.test)
    return Table(
        name=name,
        title="Unsupervised translation (Table 4)",
        caption="One language of each pair has no parallel text at all.",
        remarks={
            "m-Transformer never saw it.": (M_TRANSFORMER,),
            "mRASP saw it only as substituted source words.": (MRASP,),
        },
        columns=columns,
        overlap=systems.data.overlap(name, columns),
        language_samples=systems.data.language_samples(columns),
        withheld="language",
        seed_spread=3.0,
        rows=tuple(systems.row(system, settings.test) for system in SYSTEMS),
        claims=tuple(
            Claim(
                text=f"Unsupervised: PBD-MT beats {rival}",
                better=PBD_MT,
                worse=rival,
                source="published",
            )
            for rival in (MRASP2, MRASP, M_TRANSFORMER)
        ),
    )


TABLE = TableDeclaration(
    summary="Table 4: directions with a language that has only monolingual text and a dictionary.",
    settings=MultilingualTable,
    build=build,
    place=40,
)
