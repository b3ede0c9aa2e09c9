"""Figure 4 of the paper: a target for every token from one pass, against targets at masks alone.

Transformer   no teacher
Partial, n%   the teacher masks n% of the positions and teaches only there, as a plain MLM must
Global        PBD-MT, whose self-distilled teacher teaches at every position
"""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from pydantic import Field

from pbdmt.experiments.data.bilingual import bitext
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.base import pbd_losses
from pbdmt.experiments.systems.bilingual import (
    TRANSFORMER,
    bilingual_row,
    bilingual_teacher,
    cached_if_asked,
    transformer,
)
from pbdmt.study.specs.teachers import ProbeSpec
from pbdmt.study.table_settings import BilingualTable
from pbdmt.study.tables import GLOBAL, Claim, Table, partial_system

BEST_MASK_RATIO = 0.2
"""The paper finds that masking more than this hurts."""


class GlobalDistillationTable(BilingualTable):
    """The models behind Figure 4. Two are the ablation's, so give both tables the same corpora."""

    mask_ratios: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        default=(0.1, 0.2, 0.5), min_length=1
    )
    """The shares of positions at which partial distillation is tried."""


def _claims(mask_ratios: Sequence[float]) -> tuple[Claim, ...]:
    global_wins = [
        Claim(
            text=f"Global distillation beats partial at {100 * ratio:g}%",
            better=GLOBAL,
            worse=partial_system(ratio),
            source="published",
        )
        for ratio in mask_ratios
    ]
    more_masks_hurt = [
        Claim(
            text=f"Partial distillation at {BEST_MASK_RATIO:.0%} beats that at {100 * ratio:g}%",
            better=partial_system(BEST_MASK_RATIO),
            worse=partial_system(ratio),
            source="published",
        )
        for ratio in mask_ratios
        if ratio > BEST_MASK_RATIO
    ]
    return *global_wins, *more_masks_hurt


def build(specs: Specs, settings: GlobalDistillationTable, name: str) -> Table:
    study = specs.study
    data = bitext(specs, settings, name)
    mask_ratios = tuple(sorted(set(settings.mask_ratios)))
    teacher = bilingual_teacher(specs, data)
    global_losses = pbd_losses(study, cached_if_asked(specs, teacher, data))

    row = partial(bilingual_row, specs, data)
    rows = [row(TRANSFORMER, "transformer", transformer(study, data))]
    for ratio in mask_ratios:
        # Masks are drawn afresh for every batch, so no cache can stand in for the teacher.
        student = transformer(study, data, **pbd_losses(study, teacher, mask_ratio=ratio))
        rows.append(row(partial_system(ratio), f"partial-{100 * ratio:g}", student))
    rows.append(row(GLOBAL, "pbd-mt", transformer(study, data, **global_losses)))

    # The figure also shows how fast the teacher makes its targets in each way.
    speeds = ProbeSpec(
        figure="global_distillation", model=teacher, data=(data.dev,), mask_ratios=mask_ratios
    )
    specs.add(f"{name}.probe", speeds)
    return Table(
        name=name,
        title="Global against partial distillation (Figure 4)",
        caption="A partial row's teacher masks that share of positions, and teaches only there.",
        columns=data.columns,
        overlap=data.overlap,
        drawn=True,
        rows=tuple(rows),
        claims=_claims(mask_ratios),
    )


TABLE = TableDeclaration(
    summary="Figure 4, and its scores as a table: distilling at all positions, or at masks alone.",
    settings=GlobalDistillationTable,
    build=build,
    place=70,
)
