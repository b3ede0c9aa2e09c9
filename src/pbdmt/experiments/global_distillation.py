"""Figure 4 of the paper: a target for every token from one pass, against targets at masks alone."""

from functools import partial

from pbdmt.experiments.data import Specs
from pbdmt.experiments.systems import (
    bilingual_lm,
    bilingual_row,
    bilingual_teacher,
    both_pbd,
    transformer,
)
from pbdmt.study.specs import ProbeSpec
from pbdmt.study.table_settings import GlobalDistillationTable
from pbdmt.study.tables import GLOBAL, Claim, Table, partial_system

BEST_RATIO = 0.2
"""The paper finds that masking more than this hurts."""


def global_distillation(specs: Specs, settings: GlobalDistillationTable) -> Table:
    name, ratios = "global_distillation", sorted(set(settings.mask_ratios))
    data = specs.bitext(name, settings)
    lm, everywhere = (
        bilingual_lm(specs, data),
        both_pbd(specs.study, bilingual_teacher(specs, data)),
    )
    row, model = partial(bilingual_row, specs, data), partial(transformer, specs.study, data)
    rows = [row("Transformer", "transformer", model())]
    for ratio in ratios:
        losses = {
            k: loss.with_changes({"mask_ratio": ratio})
            for k, loss in both_pbd(specs.study, lm).items()
        }
        rows.append(row(partial_system(ratio), f"partial-{100 * ratio:g}", model(**losses)))
    speeds = ProbeSpec(
        figure="global_distillation", model=lm, data=(data.dev,), mask_ratios=tuple(ratios)
    )
    specs.add(f"{name}.probe", speeds)
    return Table(
        name=name,
        title="Global against partial distillation (Figure 4)",
        caption="A partial row's teacher masks that share of positions, and teaches only there.",
        columns=data.columns,
        overlap=data.overlap,
        drawn=True,
        rows=(*rows, row(GLOBAL, "pbd-mt", model(**everywhere))),
        claims=(
            *(
                Claim(
                    text=f"Global distillation beats partial at {100 * ratio:g}%",
                    better=GLOBAL,
                    worse=partial_system(ratio),
                    source="published",
                )
                for ratio in ratios
            ),
            *(
                Claim(
                    text=f"Partial distillation at 20% beats that at {100 * ratio:g}%",
                    better=partial_system(BEST_RATIO),
                    worse=partial_system(ratio),
                    source="published",
                )
                for ratio in ratios
                if ratio > BEST_RATIO
            ),
        ),
    )
