"""Table 5 of the paper: models that write all of a translation at once."""

from pbdmt.experiments.data import Specs
from pbdmt.experiments.multilingual import (
    MRASP,
    PBD_MT,
    Multilingual,
    adding,
    changed,
    having,
    separate_row,
)
from pbdmt.experiments.systems import pbd
from pbdmt.study.base import Ref, sides
from pbdmt.study.objectives import ConditionalMasking, Ctc, LengthPrediction
from pbdmt.study.specs import Hop, ModelSpec
from pbdmt.study.table_settings import NatTable
from pbdmt.study.tables import Claim, Table

TRANSFORMER, MASK_PREDICT, FULLY_NAT = "Transformer", "Mask-Predict", "Fully NAT"
PBD_NAT, NO_LOSS = "PBD-NAT", "PBD-NAT w/o encoder loss"


def _students(
    systems: Multilingual, settings: NatTable, plain: ModelSpec
) -> dict[str, tuple[str, ModelSpec]]:
    study = systems.study
    filling = ConditionalMasking(label_smoothing=study.translator.label_smoothing)
    masked = having(
        plain.but({"network": {"decoder_input": "masked"}}),
        objectives={"translation": filling, "length": LengthPrediction()},
    )
    ctc = having(
        plain.but({"network": {"decoder_input": "upsampled", "upsampling": settings.upsampling}}),
        objectives={"translation": Ctc(glancing=settings.glancing)},
    )
    # Slots are not token positions, and there are more of them.
    new_positions = ["!decoder.positions"] if plain.network.positions == "learned" else []
    started = systems.started_from(PBD_MT, ctc, *new_positions)
    l_e = pbd(study, systems.teacher(), "encoder")
    return {
        MASK_PREDICT: ("mask-predict", masked),
        MRASP: ("mrasp-mask-predict", systems.started_from(MRASP, masked, "!length.*")),
        FULLY_NAT: ("fully-nat", ctc),
        PBD_NAT: ("pbd-nat", adding(started, {"encoder_pbd": l_e})),
        NO_LOSS: ("pbd-nat-w-o-encoder-loss", started),
    }


def nat(specs: Specs, settings: NatTable) -> Table:
    systems, texts = Multilingual(specs), []
    rows: dict[str, dict[str, Ref]] = {TRANSFORMER: {}}
    for direction, splits in settings.directions.items():
        text, plain = systems.child(direction, splits)
        teacher = specs.shared(f"nat-transformer-{direction}", systems.from_scratch(plain))
        rows[TRANSFORMER][direction] = teacher
        texts.append(text)
        if settings.distilled:
            hop = Hop(model=teacher, direction=direction)
            outputs = specs.translated(f"distilled-{direction}", hop, text, settings.shards)
            plain = having(plain, data=(systems.data.dataset(outputs, sides(direction)),))
        students = _students(systems, settings, changed(plain, settings.students, "students"))
        for system, (name, model) in students.items():
            rows.setdefault(system, {})[direction] = specs.add(f"{name}-{direction}", model)
    columns = systems.data.columns({d: splits.test for d, splits in settings.directions.items()})
    return Table(
        name="nat",
        title="Non-autoregressive translation (Table 5)",
        caption=(
            "mRASP is Mask-Predict started from mRASP. PBD-NAT is Fully NAT (CTC) started from "
            "PBD-MT, with the encoder's PBD loss."
            + " All but the Transformer learn from the Transformer's output."
            * settings.distilled
        ),
        columns=columns,
        overlap=systems.data.overlap("nat", columns, texts),
        timed=True,
        rows=tuple(separate_row(system, models) for system, models in rows.items()),
        claims=(
            *(
                Claim(text=f"Non-autoregressive: PBD-NAT beats {o}", better=PBD_NAT, worse=o)
                for o in (FULLY_NAT, MASK_PREDICT, MRASP)
            ),
            Claim(text="Starting from PBD-MT helps Fully NAT", better=NO_LOSS, worse=FULLY_NAT),
            Claim(text="The encoder loss adds to that start", better=PBD_NAT, worse=NO_LOSS),
        ),
    )
