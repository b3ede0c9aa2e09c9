"""Table 6 of the paper: PBD on a bilingual model, and what each of its two losses adds.

Transformer               the translation loss alone
Multi-300k                a second, masked decoder trains beside the first (Zhou et al. 2022)
CBBGCA                    that masked decoder then teaches the first, where the first is unsure
PBD-MT                    the translation loss, and the PBD losses of the encoder and the decoder
PBD-MT w/o encoder loss   only the decoder is taught
PBD-MT w/o decoder loss   only the encoder is taught

Multi-300k and CBBGCA are the earlier ways to give a translator bidirectional context.
"""

from functools import partial

from pbdmt.experiments.data.bilingual import Bitext, bitext
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.base import pbd_loss
from pbdmt.experiments.systems.bilingual import (
    TRANSFORMER,
    bilingual_row,
    bilingual_teacher,
    cached_if_asked,
    transformer,
)
from pbdmt.experiments.systems.multilingual import PBD_MT
from pbdmt.study.objectives.distillation import ConfidenceDistillation
from pbdmt.study.objectives.non_autoregressive import ConditionalMasking
from pbdmt.study.specs.models import ModelSpec, Transfer
from pbdmt.study.table_settings import BilingualTable
from pbdmt.study.tables import Claim, Table

MULTI_300K = "Multi-300k"
CBBGCA = "CBBGCA"
NO_ENCODER_LOSS = "PBD-MT w/o encoder loss"
NO_DECODER_LOSS = "PBD-MT w/o decoder loss"

# Zhou et al. weigh the translation loss by 0.7 and the masked decoder's by 0.3.
MASKED_DECODER_WEIGHT = 0.3 / 0.7
CBBGCA_FIRST_STAGE = 2 / 3
"""The share of its schedule that CBBGCA spends as Multi-300k."""

CENTRAL = "PBD-MT beats the Transformer"
PUBLISHED_CLAIMS = {  # the better row, and the worse
    CENTRAL: (PBD_MT, TRANSFORMER),
    "PBD-MT beats Multi-300k": (PBD_MT, MULTI_300K),
    "PBD-MT beats CBBGCA": (PBD_MT, CBBGCA),
    "The decoder loss alone beats the Transformer": (NO_ENCODER_LOSS, TRANSFORMER),
    "The encoder loss alone beats the Transformer": (NO_DECODER_LOSS, TRANSFORMER),
    "Dropping the encoder loss hurts": (PBD_MT, NO_ENCODER_LOSS),
    "Dropping the decoder loss hurts": (PBD_MT, NO_DECODER_LOSS),
    "The decoder loss matters more than the encoder loss": (NO_ENCODER_LOSS, NO_DECODER_LOSS),
}


def _multi_300k(specs: Specs, data: Bitext) -> ModelSpec:
    settings = specs.study.translator
    masking = ConditionalMasking(
        label_smoothing=settings.label_smoothing, weight=MASKED_DECODER_WEIGHT
    )
    model = transformer(specs.study, data, masking=masking)
    depth = settings.network.layers.get("decoder", 1)
    return model.with_changes({"network": {"layers": {"masked_decoder": depth}}})


def _cbbgca(specs: Specs, data: Bitext) -> ModelSpec:
    """Train as Multi-300k first. Then go on from that model, whose frozen copy is the teacher."""
    first_stage = specs.add(
        f"cbbgca-first-stage-{data.direction}",
        _multi_300k(specs, data).with_changes({"training": {"stage": (0, CBBGCA_FIRST_STAGE)}}),
    )
    smoothing = specs.study.translator.label_smoothing
    loss = ConfidenceDistillation(teacher=first_stage, label_smoothing=smoothing)
    return transformer(specs.study, data, translation=loss).with_changes(
        {"training": {"stage": (CBBGCA_FIRST_STAGE, 1)}}, initialise=(Transfer(model=first_stage),)
    )


def build(specs: Specs, settings: BilingualTable, name: str) -> Table:
    study = specs.study
    data = bitext(specs, settings, name)
    teacher = cached_if_asked(specs, bilingual_teacher(specs, data), data)
    encoder_loss = pbd_loss(study, teacher, "encoder")
    decoder_loss = pbd_loss(study, teacher, "decoder")
    if study.language_model and study.language_model.monolingual:
        teachers_text = "monolingual text too, unlike the Transformer"
    else:
        teachers_text = "only its students' training pairs"

    row = partial(bilingual_row, specs, data)
    model = partial(transformer, study, data)
    return Table(
        name=name,
        title="PBD-MT against a Transformer",
        remarks={
            f"The teacher saw {teachers_text}.": (PBD_MT,),
            "Multi-300k and CBBGCA take as many updates as the other rows.": (MULTI_300K, CBBGCA),
        },
        compound_split=True,
        columns=data.columns,
        overlap=data.overlap,
        rows=(
            row(TRANSFORMER, "transformer", model()),
            row(MULTI_300K, "multi-300k", _multi_300k(specs, data)),
            row(CBBGCA, "cbbgca", _cbbgca(specs, data)),
            row(PBD_MT, "pbd-mt", model(encoder_pbd=encoder_loss, decoder_pbd=decoder_loss)),
            row(NO_ENCODER_LOSS, "pbd-mt-w-o-encoder-loss", model(decoder_pbd=decoder_loss)),
            row(NO_DECODER_LOSS, "pbd-mt-w-o-decoder-loss", model(encoder_pbd=encoder_loss)),
        ),
        claims=tuple(
            Claim(
                text=text, better=better, worse=worse, source="published", central=text == CENTRAL
            )
            for text, (better, worse) in PUBLISHED_CLAIMS.items()
        ),
    )


TABLE = TableDeclaration(
    summary="Table 6: bilingual PBD-MT, with and without each of its losses, beside other methods.",
    settings=BilingualTable,
    build=build,
    place=60,
)
