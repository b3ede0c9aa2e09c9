"""Table 5 of the paper: non-autoregressive translation (NAT), which writes all tokens at once.

Transformer                the autoregressive model, whose output the other rows learn from
Mask-Predict               fills in masks over several passes, from random weights
mRASP, CeMAT               Mask-Predict, started from those pretrained models
Fully NAT                  a CTC model that decodes in one pass, from random weights
PBD-NAT                    Fully NAT, started from PBD-MT and taught by the encoder's PBD loss

Two rows of our own tell the start from the loss:

Fully NAT from mRASP2      its parent lacks only the PBD losses
PBD-NAT w/o encoder loss   it has the start from PBD-MT, and no teacher
"""

from collections import defaultdict

from pydantic import PositiveInt

from pbdmt.errors import at
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.base import pbd_loss
from pbdmt.experiments.systems.bilingual import TRANSFORMER
from pbdmt.experiments.systems.multilingual import MRASP, MRASP2, PBD_MT
from pbdmt.experiments.systems.non_autoregressive import (
    autoregressive_teacher,
    fully_nat,
    mask_predict,
    on_distilled_data,
)
from pbdmt.experiments.systems.pretrained import CEMAT, PretrainedSystems
from pbdmt.study.base import Ref, Share
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import Hop
from pbdmt.study.table_settings import Changes, DirectionsTable
from pbdmt.study.tables import Claim, Table, row_by_directions

MASK_PREDICT = "Mask-Predict"
FULLY_NAT = "Fully NAT"
FROM_MRASP2 = "Fully NAT from mRASP2"
PBD_NAT = "PBD-NAT"
NO_ENCODER_LOSS = "PBD-NAT w/o encoder loss"

MODEL_NAMES = {
    MASK_PREDICT: "mask-predict",
    MRASP: "mrasp-mask-predict",
    FULLY_NAT: "fully-nat",
    FROM_MRASP2: "mrasp2-fully-nat",
    CEMAT: "cemat-mask-predict",
    PBD_NAT: "pbd-nat",
    NO_ENCODER_LOSS: "pbd-nat-w-o-encoder-loss",
}


class NatTable(DirectionsTable):
    """A table of non-autoregressive models."""

    students: Changes = Changes()
    """How the non-autoregressive models differ from the multilingual parents."""
    distilled: bool = True
    """Train them on the Transformer row's translations of the training sources."""
    shards: PositiveInt = 1
    """The number of jobs that share that translating."""
    upsampling: PositiveInt = 3
    """A CTC model's slots for each source token."""
    glancing: Share = 0.0
    """The ratio of glancing training (GLAT) for the CTC models. Gu and Kong use 0.5; 0 turns it
    off."""


def _students(
    systems: PretrainedSystems, settings: NatTable, child: ModelSpec
) -> dict[str, ModelSpec]:
    with at("students"):
        child = child.with_changes(settings.students)
    masked = mask_predict(child)
    ctc = fully_nat(child, settings.upsampling, settings.glancing)
    # A CTC decoder's slots are not token positions, and there are more of them.
    slot_positions = ["decoder.positions"] if child.network.positions == "learned" else []
    from_pbd_mt = systems.started_from(PBD_MT, ctc, random=slot_positions)
    # For the same reason, the decoder's states cannot be matched with the teacher's tokens.
    encoder_loss = {"encoder_pbd": pbd_loss(systems.study, systems.teacher(), "encoder")}
    return {
        MASK_PREDICT: masked,
        MRASP: systems.finetuned(MRASP, masked),
        FULLY_NAT: ctc,
        FROM_MRASP2: systems.started_from(MRASP2, ctc, random=slot_positions),
        CEMAT: systems.finetuned(CEMAT, masked),
        PBD_NAT: from_pbd_mt.with_changes(objectives=from_pbd_mt.objectives | encoder_loss),
        NO_ENCODER_LOSS: from_pbd_mt,
    }


def _claims() -> tuple[Claim, ...]:
    published = [
        Claim(
            text=f"Non-autoregressive: PBD-NAT beats {rival}",
            better=PBD_NAT,
            worse=rival,
            source="published",
        )
        for rival in (FULLY_NAT, MASK_PREDICT, MRASP, CEMAT)
    ]
    return (
        *published,
        Claim(text="Starting from PBD-MT helps Fully NAT", better=NO_ENCODER_LOSS, worse=FULLY_NAT),
        Claim(
            text="PBD-MT is a better start for Fully NAT than mRASP2",
            better=NO_ENCODER_LOSS,
            worse=FROM_MRASP2,
        ),
        Claim(text="The encoder loss adds to that start", better=PBD_NAT, worse=NO_ENCODER_LOSS),
    )


def build(specs: Specs, settings: NatTable, name: str) -> Table:
    systems = PretrainedSystems(specs)
    models: dict[str, dict[str, Ref]] = defaultdict(dict)  # by system, then by direction
    texts = []
    for direction, splits in settings.directions.items():
        text, child = systems.child(direction, splits)
        texts.append(text)
        teacher = Hop(model=autoregressive_teacher(systems, direction, child), direction=direction)
        models[TRANSFORMER][direction] = teacher.model
        if settings.distilled:
            child = on_distilled_data(systems, direction, child, text, teacher, settings.shards)
        for system, student in _students(systems, settings, child).items():
            models[system][direction] = specs.add(f"{MODEL_NAMES[system]}-{direction}", student)
    columns = systems.data.columns(settings.test_sets)
    caption = ""
    if settings.distilled:
        caption = "Non-autoregressive rows learn from a Transformer's output."
    return Table(
        name=name,
        title="Non-autoregressive translation (Table 5)",
        caption=caption,
        remarks={
            "mRASP and CeMAT are Mask-Predict started from those.": (MRASP, CEMAT),
            "PBD-NAT is a CTC model started from PBD-MT, with the encoder's PBD loss.": (PBD_NAT,),
            "Without that loss, it differs from the start from mRASP2 only in its parent's PBD "
            "losses.": (NO_ENCODER_LOSS, FROM_MRASP2),
        },
        columns=columns,
        overlap=systems.data.overlap(name, columns, texts),
        timed=True,
        rows=tuple(row_by_directions(system, models[system]) for system in models),
        claims=_claims(),
    )


TABLE = TableDeclaration(
    summary="Table 5: non-autoregressive translation.",
    settings=NatTable,
    build=build,
    place=50,
)
