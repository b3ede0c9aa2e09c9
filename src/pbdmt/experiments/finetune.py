"""Pretrained models as the start of bilingual ones: Table 2 of the paper, and a wider table."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pbdmt.experiments.data import Specs
from pbdmt.experiments.multilingual import MRASP, MRASP2, PBD_MT, changed, separate_row
from pbdmt.experiments.pretrained import ADAPTERS, CEMAT, CSP, MASS, MBART, XLM, Pretrained
from pbdmt.study.base import Ref, slug
from pbdmt.study.specs import ModelSpec
from pbdmt.study.table_settings import FinetuneTable
from pbdmt.study.tables import Claim, Table

DIRECT = "Direct"

Starts = Mapping[str, Callable[[ModelSpec], ModelSpec]]
"""For each row but Direct, how it turns a plain model into its own."""


def starts_of(systems: Pretrained, *names: str) -> Starts:
    return {name: partial(systems.finetuned, name) for name in names}


def children(
    systems: Pretrained, settings: FinetuneTable, starts: Starts, plain: ModelSpec
) -> dict[str, ModelSpec]:
    tuned = changed(plain, settings.finetuning, "finetuning")
    direct = changed(systems.from_scratch(plain), settings.direct, "direct")
    return {DIRECT: direct, **{system: start(tuned) for system, start in starts.items()}}


def named(specs: Specs, table: str, system: str, direction: str, model: ModelSpec) -> Ref:
    """An equal model of an earlier table serves here too. An unequal one keeps the short name."""
    name = f"{slug(system)}{'-finetuned' * (system != DIRECT)}-{direction}"
    return specs.shared(f"{table}-{name}" if name in specs.named else name, model)


def finetuning_table(
    systems: Pretrained, settings: FinetuneTable, name: str, starts: Starts, **fields: Any
) -> Table:
    rows: dict[str, dict[str, Ref]] = {}
    texts = []
    for direction, splits in settings.directions.items():
        text, plain = systems.child(direction, splits)
        for system, model in children(systems, settings, starts, plain).items():
            rows.setdefault(system, {})[direction] = named(
                systems.specs, name, system, direction, model
            )
        texts.append(text)
    columns = systems.data.columns({d: splits.test for d, splits in settings.directions.items()})
    return Table(
        name=name,
        columns=columns,
        overlap=systems.data.overlap(name, columns, texts),
        rows=tuple(separate_row(system, models) for system, models in rows.items()),
        **fields,
    )


def finetune(specs: Specs, settings: FinetuneTable) -> Table:
    systems = Pretrained(specs)
    return finetuning_table(
        systems,
        settings,
        "finetune",
        starts_of(systems, MBART, MRASP, MRASP2, CEMAT, PBD_MT),
        title="Pretraining and finetuning (Table 2)",
        remarks={
            "Direct starts from random weights.": (DIRECT,),
            "PBD-MT keeps its PBD losses on.": (PBD_MT,),
            "It differs from mRASP2 in those alone.": (PBD_MT, MRASP2),
        },
        claims=(
            *(
                Claim(
                    text=f"Finetuned: {better} beats {worse}",
                    better=better,
                    worse=worse,
                    source="published",
                )
                for better in (PBD_MT, CEMAT)
                for worse in (DIRECT, MBART, MRASP, CEMAT)
                if better != worse
            ),
            Claim(
                text="Finetuned: PBD-MT gains more over mRASP into English than out of it",
                better=PBD_MT,
                worse=MRASP,
                into="en",
                source="published",
            ),
            Claim(text="Finetuned: PBD-MT beats mRASP2", better=PBD_MT, worse=MRASP2),
        ),
    )


def pretraining(specs: Specs, settings: FinetuneTable) -> Table:
    systems = Pretrained(specs)
    methods = (XLM, MASS, CSP, MBART, ADAPTERS, MRASP, MRASP2, CEMAT, PBD_MT)
    in_sources = (XLM, MBART, MRASP, CEMAT, PBD_MT)  # the paper or the talk sets them beside Direct
    return finetuning_table(
        systems,
        settings,
        "pretraining",
        starts_of(systems, *methods),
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
        claims=(
            *(
                Claim(
                    text=f"Pretraining: {method} beats Direct",
                    better=method,
                    worse=DIRECT,
                    source="published" if method in in_sources else "ours",
                )
                for method in methods
            ),
            Claim(text="Pretraining: CSP beats MASS", better=CSP, worse=MASS),
            Claim(text="Pretraining: CeMAT beats XLM", better=CEMAT, worse=XLM, source="published"),
            Claim(text="Pretraining: PBD-MT beats mRASP2", better=PBD_MT, worse=MRASP2),
            Claim(text="Finetuning all of mBART beats adapters", better=MBART, worse=ADAPTERS),
        ),
        drawn=True,
    )
