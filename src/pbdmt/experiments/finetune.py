"""Table 2 of the paper: multilingual models as the start of bilingual ones."""

from pbdmt.experiments.data import Specs
from pbdmt.experiments.multilingual import (
    MRASP,
    PBD_MT,
    Multilingual,
    adding,
    changed,
    separate_row,
)
from pbdmt.experiments.systems import both_pbd
from pbdmt.study.base import Ref
from pbdmt.study.table_settings import FinetuneTable
from pbdmt.study.tables import Claim, Table

DIRECT = "Direct"


def finetune(specs: Specs, settings: FinetuneTable) -> Table:
    systems, texts = Multilingual(specs), []
    rows: dict[str, dict[str, Ref]] = {}
    for direction, splits in settings.directions.items():
        text, plain = systems.child(direction, splits)
        tuned = changed(plain, settings.finetuning, "finetuning")
        distilled = adding(tuned, both_pbd(specs.study, systems.teacher()))
        models = {
            DIRECT: ("direct", changed(systems.from_scratch(plain), settings.direct, "direct")),
            MRASP: ("mrasp-finetuned", systems.started_from(MRASP, tuned)),
            PBD_MT: ("pbd-mt-finetuned", systems.started_from(PBD_MT, distilled)),
        }
        for system, (name, model) in models.items():
            rows.setdefault(system, {})[direction] = specs.add(f"{name}-{direction}", model)
        texts.append(text)
    columns = systems.data.columns({d: splits.test for d, splits in settings.directions.items()})
    return Table(
        name="finetune",
        title="Pretraining and finetuning (Table 2)",
        caption="Direct starts from random weights. PBD-MT keeps its PBD losses on.",
        columns=columns,
        overlap=systems.data.overlap("finetune", columns, texts),
        rows=tuple(separate_row(system, models) for system, models in rows.items()),
        claims=(
            Claim(text="Finetuned: PBD-MT beats Direct", better=PBD_MT, worse=DIRECT),
            Claim(text="Finetuned: PBD-MT beats mRASP", better=PBD_MT, worse=MRASP),
            Claim(
                text="Finetuned: PBD-MT gains more over mRASP into English than out of it",
                better=PBD_MT,
                worse=MRASP,
                into="en",
            ),
        ),
    )
