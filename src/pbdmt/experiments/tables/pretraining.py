"""A table of our own: every way to pretrain that the talk or the paper names, on one budget.

Direct     no pretraining
XLM        one stack, which predicts masked tokens of sentences and of pairs
MASS       the decoder writes a span that the encoder could not read
CSP        the decoder writes a span that the encoder read in other languages
mBART      the decoder writes the whole sentence, from one with spans missing
Adapters   mBART stays frozen, and only small added layers are finetuned
mRASP      multilingual translation, with code-switched sources
mRASP2     mRASP, with monolingual text and a contrastive loss
CeMAT      both stacks fill in masks, in pairs and in single sentences
PBD-MT     mRASP2, with the two PBD losses
"""

from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.finetuned import DIRECT, compare_parents, starts_from
from pbdmt.experiments.systems.multilingual import MRASP, MRASP2, PBD_MT
from pbdmt.experiments.systems.pretrained import (
    ADAPTERS,
    CEMAT,
    CSP,
    MASS,
    MBART,
    XLM,
    PretrainedSystems,
)
from pbdmt.study.table_settings import FinetuneTable
from pbdmt.study.tables import Claim, Table

METHODS = (XLM, MASS, CSP, MBART, ADAPTERS, MRASP, MRASP2, CEMAT, PBD_MT)
PUBLISHED_BESIDE_DIRECT = (XLM, MBART, MRASP, CEMAT, PBD_MT)


def build(specs: Specs, settings: FinetuneTable, name: str) -> Table:
    systems = PretrainedSystems(specs)
    comparison = compare_parents(systems, settings, name, starts_from(systems, METHODS))
    claims = [
        Claim(
            text=f"Pretraining: {method} beats Direct",
            better=method,
            worse=DIRECT,
            source="published" if method in PUBLISHED_BESIDE_DIRECT else "ours",
        )
        for method in METHODS
    ]
    claims += [
        Claim(text="Pretraining: CSP beats MASS", better=CSP, worse=MASS),
        Claim(text="Pretraining: CeMAT beats XLM", better=CEMAT, worse=XLM, source="published"),
        Claim(text="Pretraining: PBD-MT beats mRASP2", better=PBD_MT, worse=MRASP2),
        Claim(text="Finetuning all of mBART beats adapters", better=MBART, worse=ADAPTERS),
    ]
    return Table(
        name=name,
        title="Pretraining methods on equal terms",
        caption=(
            "Every parent has the same size, updates and batches. "
            "Apart from their tuning, all are finetuned alike. "
            "Compute counts parents and teachers."
        ),
        remarks={
            "MASS, CSP and mBART see the pairs as single sentences.": (MASS, CSP, MBART),
            "mRASP sees no other text than the pairs.": (MRASP,),
            "Adapters are added to a frozen mBART.": (ADAPTERS,),
        },
        columns=comparison.columns,
        overlap=comparison.overlap,
        rows=comparison.rows,
        claims=tuple(claims),
        drawn=True,
    )


TABLE = TableDeclaration(
    summary="Eight ways to pretrain, on one budget. It is also a figure of BLEU against compute.",
    settings=FinetuneTable,
    build=build,
    place=170,
)
