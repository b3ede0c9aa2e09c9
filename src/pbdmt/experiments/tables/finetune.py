"""Table 2 of the paper: pretrained multilingual models, finetuned on single directions.

Direct   no pretraining
mBART    pretrained to restore noised single sentences
mRASP    pretrained to translate, with code-switched sources
mRASP2   our addition: PBD-MT without its PBD losses, which shows what those are worth
CeMAT    pretrained to fill in masks on both sides
PBD-MT   the paper's model, which keeps its PBD losses while it is finetuned
"""

from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.finetuned import DIRECT, compare_parents, starts_from
from pbdmt.experiments.systems.multilingual import MRASP, MRASP2, PBD_MT
from pbdmt.experiments.systems.pretrained import CEMAT, MBART, PretrainedSystems
from pbdmt.study.table_settings import FinetuneTable
from pbdmt.study.tables import Claim, Table

PARENTS = (MBART, MRASP, MRASP2, CEMAT, PBD_MT)
PUBLISHED_WINS = {PBD_MT: (DIRECT, MBART, MRASP, CEMAT), CEMAT: (DIRECT, MBART, MRASP)}


def build(specs: Specs, settings: FinetuneTable, name: str) -> Table:
    systems = PretrainedSystems(specs)
    comparison = compare_parents(systems, settings, name, starts_from(systems, PARENTS))
    claims = [
        Claim(
            text=f"Finetuned: {winner} beats {rival}",
            better=winner,
            worse=rival,
            source="published",
        )
        for winner, rivals in PUBLISHED_WINS.items()
        for rival in rivals
    ]
    claims += [
        Claim(
            text="Finetuned: PBD-MT gains more over mRASP into English than out of it",
            better=PBD_MT,
            worse=MRASP,
            into="en",
            source="published",
        ),
        Claim(text="Finetuned: PBD-MT beats mRASP2", better=PBD_MT, worse=MRASP2),
    ]
    return Table(
        name=name,
        title="Pretraining and finetuning (Table 2)",
        remarks={
            "Direct starts from random weights.": (DIRECT,),
            "PBD-MT keeps its PBD losses on.": (PBD_MT,),
            "It differs from mRASP2 in those alone.": (PBD_MT, MRASP2),
        },
        columns=comparison.columns,
        overlap=comparison.overlap,
        rows=comparison.rows,
        claims=tuple(claims),
    )


TABLE = TableDeclaration(
    summary="Table 2: finetuned multilingual models.",
    settings=FinetuneTable,
    build=build,
    place=20,
)
