"""Table 6 of the paper: PBD on a bilingual model, and the share of each of its two losses."""

from functools import partial

from pbdmt.experiments.data import Specs
from pbdmt.experiments.systems import bilingual_row, bilingual_teacher, pbd, transformer
from pbdmt.study.settings import BilingualTable
from pbdmt.study.tables import Claim, Table

BASELINE, FULL = "Transformer", "PBD-MT"
NO_ENCODER, NO_DECODER = "PBD-MT w/o encoder loss", "PBD-MT w/o decoder loss"


def ablation(specs: Specs, settings: BilingualTable) -> Table:
    data = specs.bitext("ablation", settings)
    teacher = bilingual_teacher(specs, data)
    l_e, l_d = pbd(specs.study, teacher, "encoder"), pbd(specs.study, teacher, "decoder")
    row, model = partial(bilingual_row, specs, data), partial(transformer, specs.study, data)
    return Table(
        name="ablation",
        title="PBD-MT against a Transformer",
        caption="The teacher saw only its students' training pairs.",
        columns=data.columns,
        overlap=data.overlap,
        rows=(
            row(BASELINE, "transformer", model()),
            row(FULL, "pbd-mt", model(encoder_pbd=l_e, decoder_pbd=l_d)),
            row(NO_ENCODER, "pbd-mt-w-o-encoder-loss", model(decoder_pbd=l_d)),
            row(NO_DECODER, "pbd-mt-w-o-decoder-loss", model(encoder_pbd=l_e)),
        ),
        claims=(
            Claim(text="PBD-MT beats the Transformer", better=FULL, worse=BASELINE),
            Claim(
                text="The decoder loss alone beats the Transformer",
                better=NO_ENCODER,
                worse=BASELINE,
            ),
            Claim(
                text="The encoder loss alone beats the Transformer",
                better=NO_DECODER,
                worse=BASELINE,
            ),
            Claim(text="Dropping the encoder loss hurts", better=FULL, worse=NO_ENCODER),
            Claim(text="Dropping the decoder loss hurts", better=FULL, worse=NO_DECODER),
            Claim(
                text="The decoder loss matters more than the encoder loss",
                better=NO_ENCODER,
                worse=NO_DECODER,
            ),
        ),
    )
