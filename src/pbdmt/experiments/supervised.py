"""Table 1 of the paper: one model for all directions, against one for each."""

from pbdmt.errors import PbdmtError
from pbdmt.experiments.data import Specs
from pbdmt.experiments.multilingual import (
    M_TRANSFORMER,
    MRASP,
    MRASP2,
    PBD_MT,
    Multilingual,
    adding,
    separate_row,
    smoothing_of,
)
from pbdmt.study.base import sides
from pbdmt.study.objectives import MultiDistillation
from pbdmt.study.table_settings import MultilingualTable
from pbdmt.study.tables import Claim, Table

SHALLOW, DEEP, DISTILLED = "Transformer-6", "Transformer-12", "Multi-Distillation"


def supervised(specs: Specs, settings: MultilingualTable) -> Table:
    systems, directions = Multilingual(specs), list(settings.test)
    data, deep, shallow = systems.data, {}, {}
    columns = data.columns(settings.test)
    for direction in directions:
        if direction not in data.dev:
            raise PbdmtError(f"{direction} needs its pair under multilingual.parallel and dev.")
        train = data.dataset(data.parallel[direction], sides(direction))
        dev = data.development(data.dev[direction], direction)
        model = systems.from_scratch(systems.one_direction(train, dev, as_parent=False))
        half = {stack: (layers + 1) // 2 for stack, layers in model.network.layers.items()}
        deep[direction] = specs.add(f"transformer-12-{direction}", model)
        shallow[direction] = specs.add(
            f"transformer-6-{direction}", model.with_changes({"network": {"layers": half}})
        )
    plain = systems.m_transformer()
    loss = MultiDistillation(teachers=deep, label_smoothing=smoothing_of(plain))
    student = specs.add("multi-distillation", adding(plain, {"translation": loss}))
    return Table(
        name="supervised",
        title="Supervised translation (Table 1)",
        caption="The multilingual rows make the same passes over the pairs.",
        remarks={
            "mRASP2 and PBD-MT take further updates for their monolingual text.": (MRASP2, PBD_MT),
            "Transformer-12 is a bilingual model as deep as the multilingual ones, with a schedule "
            "of its own; its compute is that of all directions.": (DEEP,),
            "Transformer-6 is half as deep.": (SHALLOW,),
        },
        columns=columns,
        overlap=data.overlap("supervised", columns),
        rows=(
            separate_row(SHALLOW, shallow),
            separate_row(DEEP, deep),
            separate_row(DISTILLED, dict.fromkeys(directions, student)),
            *(systems.row(s, directions) for s in (M_TRANSFORMER, MRASP, MRASP2, PBD_MT)),
        ),
        claims=(
            *(
                Claim(
                    text=f"Supervised: PBD-MT beats {other}",
                    better=PBD_MT,
                    worse=other,
                    source="published",
                )
                for other in (MRASP2, MRASP, M_TRANSFORMER, DISTILLED, DEEP, SHALLOW)
            ),
            Claim(
                text="Supervised: PBD-MT gains more over mRASP2 into English than out of it",
                better=PBD_MT,
                worse=MRASP2,
                into="en",
                source="published",
            ),
        ),
    )
