"""Table 6 of the paper: PBD on a bilingual model, and the share of each of its two losses."""

from functools import partial

from pbdmt.experiments.data import Bitext, Specs
from pbdmt.experiments.systems import bilingual_row, bilingual_teacher, pbd, transformer
from pbdmt.study.objectives import ConditionalMasking, ConfidenceDistillation
from pbdmt.study.specs import ModelSpec, Transfer
from pbdmt.study.table_settings import BilingualTable
from pbdmt.study.tables import Claim, Table

BASELINE, FULL = "Transformer", "PBD-MT"
NO_ENCODER, NO_DECODER = "PBD-MT w/o encoder loss", "PBD-MT w/o decoder loss"
MULTI, CBBGCA = "Multi-300k", "CBBGCA"


def _two_decoders(specs: Specs, data: Bitext) -> ModelSpec:
    """Zhou et al.'s first stage: 0.7 of the translation loss and 0.3 of a masked decoder's."""
    settings = specs.study.translator
    filling = ConditionalMasking(label_smoothing=settings.label_smoothing, weight=0.3 / 0.7)
    layers = {"masked_decoder": settings.network.layers.get("decoder", 1)}
    return transformer(specs.study, data, masking=filling).with_changes(
        {"network": {"layers": layers}}
    )


def _cbbgca(specs: Specs, data: Bitext) -> ModelSpec:
    """Two thirds of the schedule as Multi-300k; then its frozen masked decoder teaches."""
    first_stage = _two_decoders(specs, data).with_changes({"training": {"stage": (0, 2 / 3)}})
    first = specs.add(f"cbbgca-first-stage-{data.direction}", first_stage)
    smoothing = specs.study.translator.label_smoothing
    loss = ConfidenceDistillation(teacher=first, label_smoothing=smoothing)
    return transformer(specs.study, data, translation=loss).with_changes(
        {"initialise": [Transfer(model=first)], "training": {"stage": (2 / 3, 1)}}
    )


def ablation(specs: Specs, settings: BilingualTable) -> Table:
    data = specs.bitext("ablation", settings)
    teacher = bilingual_teacher(specs, data)
    l_e, l_d = pbd(specs.study, teacher, "encoder"), pbd(specs.study, teacher, "decoder")
    row, model = partial(bilingual_row, specs, data), partial(transformer, specs.study, data)
    more = (lm := specs.study.language_model) and lm.monolingual
    saw = (
        "monolingual text too, unlike the Transformer"
        if more
        else "only its students' training pairs"
    )
    return Table(
        name="ablation",
        title="PBD-MT against a Transformer",
        remarks={
            f"The teacher saw {saw}.": (FULL,),
            "Multi-300k and CBBGCA take as many updates as the other rows.": (MULTI, CBBGCA),
        },
        compound_split=True,
        columns=data.columns,
        overlap=data.overlap,
        rows=(
            row(BASELINE, "transformer", model()),
            row(MULTI, "multi-300k", _two_decoders(specs, data)),
            row(CBBGCA, "cbbgca", _cbbgca(specs, data)),
            row(FULL, "pbd-mt", model(encoder_pbd=l_e, decoder_pbd=l_d)),
            row(NO_ENCODER, "pbd-mt-w-o-encoder-loss", model(decoder_pbd=l_d)),
            row(NO_DECODER, "pbd-mt-w-o-decoder-loss", model(encoder_pbd=l_e)),
        ),
        claims=(
            Claim(
                text="PBD-MT beats the Transformer", better=FULL, worse=BASELINE, source="published"
            ),
            Claim(text="PBD-MT beats Multi-300k", better=FULL, worse=MULTI, source="published"),
            Claim(text="PBD-MT beats CBBGCA", better=FULL, worse=CBBGCA, source="published"),
            Claim(
                text="The decoder loss alone beats the Transformer",
                better=NO_ENCODER,
                worse=BASELINE,
                source="published",
            ),
            Claim(
                text="The encoder loss alone beats the Transformer",
                better=NO_DECODER,
                worse=BASELINE,
                source="published",
            ),
            Claim(
                text="Dropping the encoder loss hurts",
                better=FULL,
                worse=NO_ENCODER,
                source="published",
            ),
            Claim(
                text="Dropping the decoder loss hurts",
                better=FULL,
                worse=NO_DECODER,
                source="published",
            ),
            Claim(
                text="The decoder loss matters more than the encoder loss",
                better=NO_ENCODER,
                worse=NO_DECODER,
                source="published",
            ),
        ),
    )
