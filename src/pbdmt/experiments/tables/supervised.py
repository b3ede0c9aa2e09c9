"""Table 1 of the paper: one model for all directions, against one model for each.

Transformer-6        a bilingual model for each direction, half as deep as the others
Transformer-12       the same at full depth, so that depth cannot explain a difference
Multi-Distillation   m-Transformer, taught by the Transformer-12 models (Tan et al. 2019)
m-Transformer        one plain model for all directions
mRASP, mRASP2        the multilingual methods on which PBD-MT builds
PBD-MT               mRASP2 with the two PBD losses
"""

from pbdmt.errors import PbdmtError
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.base import label_smoothing_of
from pbdmt.experiments.systems.multilingual import (
    M_TRANSFORMER,
    MRASP,
    MRASP2,
    PBD_MT,
    MultilingualSystems,
)
from pbdmt.study.base import Ref, sides
from pbdmt.study.objectives.distillation import MultiDistillation
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.table_settings import MultilingualTable
from pbdmt.study.tables import Claim, Table, row_by_directions

SHALLOW = "Transformer-6"
DEEP = "Transformer-12"
MULTI_DISTILLATION = "Multi-Distillation"


def _bilingual_model(systems: MultilingualSystems, direction: str) -> ModelSpec:
    data = systems.data
    if direction not in data.dev:
        raise PbdmtError(f"{direction} needs its pair under multilingual.parallel and dev.")
    train = data.dataset(data.parallel[direction], sides(direction))
    dev = data.dev_set(data.dev[direction], direction)
    return systems.with_bilingual_schedule(systems.one_direction(train, dev))


def _half_as_deep(model: ModelSpec) -> ModelSpec:
    layers = {stack: (depth + 1) // 2 for stack, depth in model.network.layers.items()}
    return model.with_changes({"network": {"layers": layers}})


def _multi_distillation(systems: MultilingualSystems, teachers: dict[str, Ref]) -> ModelSpec:
    model = systems.m_transformer()
    loss = MultiDistillation(teachers=teachers, label_smoothing=label_smoothing_of(model))
    model = model.with_changes(objectives=model.objectives | {"translation": loss})
    return systems.with_own_pretraining(MULTI_DISTILLATION, model)


def build(specs: Specs, settings: MultilingualTable, name: str) -> Table:
    systems = MultilingualSystems(specs)
    directions = list(settings.test)
    columns = systems.data.columns(settings.test)
    deep = {}
    shallow = {}
    for direction in directions:
        model = _bilingual_model(systems, direction)
        deep[direction] = specs.add(f"transformer-12-{direction}", model)
        shallow[direction] = specs.add(f"transformer-6-{direction}", _half_as_deep(model))
    student = specs.add("multi-distillation", _multi_distillation(systems, teachers=deep))

    claims = [
        Claim(
            text=f"Supervised: PBD-MT beats {rival}", better=PBD_MT, worse=rival, source="published"
        )
        for rival in (MRASP2, MRASP, M_TRANSFORMER, MULTI_DISTILLATION, DEEP, SHALLOW)
    ]
    claims.append(
        Claim(
            text="Supervised: PBD-MT gains more over mRASP2 into English than out of it",
            better=PBD_MT,
            worse=MRASP2,
            into="en",
            source="published",
        )
    )
    return Table(
        name=name,
        title="Supervised translation (Table 1)",
        caption="The multilingual rows make the same passes over the pairs.",
        remarks={
            "mRASP2 and PBD-MT take further updates for their monolingual text.": (MRASP2, PBD_MT),
            "Transformer-12 is a bilingual model as deep as the multilingual ones, with a schedule "
            "of its own; its compute is that of all directions.": (DEEP,),
            "Transformer-6 is half as deep.": (SHALLOW,),
        },
        columns=columns,
        overlap=systems.data.overlap(name, columns),
        rows=(
            row_by_directions(SHALLOW, shallow),
            row_by_directions(DEEP, deep),
            row_by_directions(MULTI_DISTILLATION, dict.fromkeys(directions, student)),
            systems.row(M_TRANSFORMER, directions),
            systems.row(MRASP, directions),
            systems.row(MRASP2, directions),
            systems.row(PBD_MT, directions),
        ),
        claims=tuple(claims),
    )


TABLE = TableDeclaration(
    summary="Table 1: bilingual and multilingual models, on directions that they were trained on.",
    settings=MultilingualTable,
    build=build,
    place=10,
)
