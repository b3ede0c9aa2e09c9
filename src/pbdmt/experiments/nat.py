"""Table 5 of the paper: models that write all of a translation at once."""

from pbdmt.experiments.data import Specs
from pbdmt.experiments.multilingual import (
    MRASP,
    MRASP2,
    PBD_MT,
    adding,
    changed,
    having,
    separate_row,
    smoothing_of,
)
from pbdmt.experiments.pretrained import CEMAT, Pretrained
from pbdmt.experiments.systems import pbd
from pbdmt.study.base import Ref, sides
from pbdmt.study.objectives import ConditionalMasking, Ctc, LengthPrediction
from pbdmt.study.specs import Hop, ModelSpec
from pbdmt.study.table_settings import NatTable, Splits
from pbdmt.study.tables import Claim, Table

TRANSFORMER, MASK_PREDICT, FULLY_NAT = "Transformer", "Mask-Predict", "Fully NAT"
PBD_NAT, NO_LOSS = "PBD-NAT", "PBD-NAT w/o encoder loss"
FROM_MRASP2 = "Fully NAT from mRASP2"


def teacher_and_student(
    systems: Pretrained, name: str, direction: str, splits: Splits, shards: int
) -> tuple[Ref, Ref, ModelSpec]:
    """The training text, a Transformer on it, and a plain model on that one's output.

    With no `shards` to translate in, the plain model has the text itself.
    """
    specs, (text, plain) = systems.specs, systems.child(direction, splits)
    teacher = specs.shared(f"nat-transformer-{name}", systems.from_scratch(plain))
    if shards:
        hop = Hop(model=teacher, direction=direction)
        outputs = specs.translated(f"distilled-{name}", hop, text, shards)
        plain = having(plain, data=(systems.data.dataset(outputs, sides(direction)),))
    return text, teacher, plain


def mask_predict(plain: ModelSpec) -> ModelSpec:
    filling = ConditionalMasking(label_smoothing=smoothing_of(plain))
    return having(
        plain.with_changes({"network": {"decoder_input": "masked"}}),
        objectives={"translation": filling, "length": LengthPrediction()},
    )


def _students(
    systems: Pretrained, settings: NatTable, plain: ModelSpec
) -> dict[str, tuple[str, ModelSpec]]:
    study, masked = systems.study, mask_predict(plain)
    ctc = having(
        plain.with_changes(
            {"network": {"decoder_input": "upsampled", "upsampling": settings.upsampling}}
        ),
        objectives={"translation": Ctc(glancing=settings.glancing)},
    )
    # Slots are not token positions, and there are more of them.
    new_positions = ["!decoder.positions"] if plain.network.positions == "learned" else []
    started = systems.started_from(PBD_MT, ctc, *new_positions)
    l_e = pbd(study, systems.teacher(), "encoder")
    return {
        MASK_PREDICT: ("mask-predict", masked),
        MRASP: ("mrasp-mask-predict", systems.finetuned(MRASP, masked)),
        FULLY_NAT: ("fully-nat", ctc),
        FROM_MRASP2: ("mrasp2-fully-nat", systems.started_from(MRASP2, ctc, *new_positions)),
        CEMAT: ("cemat-mask-predict", systems.finetuned(CEMAT, masked)),
        PBD_NAT: ("pbd-nat", adding(started, {"encoder_pbd": l_e})),
        NO_LOSS: ("pbd-nat-w-o-encoder-loss", started),
    }


def nat(specs: Specs, settings: NatTable) -> Table:
    systems, texts = Pretrained(specs), []
    rows: dict[str, dict[str, Ref]] = {TRANSFORMER: {}}
    for direction, splits in settings.directions.items():
        shards = settings.shards * settings.distilled
        text, teacher, plain = teacher_and_student(systems, direction, direction, splits, shards)
        rows[TRANSFORMER][direction] = teacher
        texts.append(text)
        students = _students(systems, settings, changed(plain, settings.students, "students"))
        for system, (name, model) in students.items():
            rows.setdefault(system, {})[direction] = specs.add(f"{name}-{direction}", model)
    columns = systems.data.columns({d: splits.test for d, splits in settings.directions.items()})
    return Table(
        name="nat",
        title="Non-autoregressive translation (Table 5)",
        caption="Non-autoregressive rows learn from a Transformer's output."
        if settings.distilled
        else "",
        remarks={
            "mRASP and CeMAT are Mask-Predict started from those.": (MRASP, CEMAT),
            "PBD-NAT is a CTC model started from PBD-MT, with the encoder's PBD loss.": (PBD_NAT,),
            "Without that loss, it differs from the start from mRASP2 only in its parent's PBD "
            "losses.": (NO_LOSS, FROM_MRASP2),
        },
        columns=columns,
        overlap=systems.data.overlap("nat", columns, texts),
        timed=True,
        rows=tuple(separate_row(system, models) for system, models in rows.items()),
        claims=(
            *(
                Claim(
                    text=f"Non-autoregressive: PBD-NAT beats {o}",
                    better=PBD_NAT,
                    worse=o,
                    source="published",
                )
                for o in (FULLY_NAT, MASK_PREDICT, MRASP, CEMAT)
            ),
            Claim(text="Starting from PBD-MT helps Fully NAT", better=NO_LOSS, worse=FULLY_NAT),
            Claim(
                text="PBD-MT is a better start for Fully NAT than mRASP2",
                better=NO_LOSS,
                worse=FROM_MRASP2,
            ),
            Claim(text="The encoder loss adds to that start", better=PBD_NAT, worse=NO_LOSS),
        ),
    )
