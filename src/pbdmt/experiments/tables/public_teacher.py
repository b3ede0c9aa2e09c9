"""A table of our own: is a public masked LM, such as XLM-R, a better teacher than our small one?

Transformer             no teacher
PBD-MT                  our teacher, trained from scratch
XLM-R's pieces          the Transformer with XLM-R's vocabulary, trimmed to the pairs
XLM-R's embeddings      that, and it starts from XLM-R's embeddings
XLM-R as the teacher    that, and PBD's two losses with XLM-R's predictions

Each of the last three rows differs in one thing from the one before, which is its control.
"""

from pydantic import Field, PositiveFloat

from pbdmt.experiments.data.bilingual import bitext
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.bilingual import TRANSFORMER
from pbdmt.experiments.systems.multilingual import PBD_MT
from pbdmt.experiments.systems.public_teaching import public_students
from pbdmt.experiments.systems.slices import SliceSystems
from pbdmt.study.settings.public_names import PublicName, short_name
from pbdmt.study.specs.public_models import PublicTeaching
from pbdmt.study.table_settings import BilingualTable, Slice
from pbdmt.study.tables import Claim, Table, row_by_directions

BOTH_TEMPERATURES = "objectives.encoder_pbd.temperature,objectives.decoder_pbd.temperature"


class PublicTeacherTable(BilingualTable, Slice):
    """A public masked LM as PBD's teacher, beside our own."""

    model: PublicName
    """The masked LM, as `hf:NAME@REVISION` or `hf:FOLDER`."""
    label: str | None = None
    """What the rows call it. By default, the end of its name."""
    teaching: PublicTeaching = PublicTeaching()
    """How it becomes a teacher."""
    temperatures: tuple[PositiveFloat, ...] = Field(default=(1.0, 2.0), min_length=1)
    """The teacher's temperatures to try. The one with the best development BLEU is taken."""


def build(specs: Specs, settings: PublicTeacherTable, name: str) -> Table:
    data = bitext(specs, settings, name)
    systems = SliceSystems(specs, data, settings, label=name)
    label = settings.label or short_name(settings.model)
    pieces = f"{label}'s pieces"
    embeddings = f"{label}'s embeddings"
    teacher = f"{label} as the teacher"

    with_pieces, with_embeddings, with_teacher = public_students(
        specs,
        data,
        systems.transformer(),
        settings.model,
        settings.teaching,
        settings.temperatures[0],
    )
    monolingual = specs.study.language_model.monolingual if specs.study.language_model else {}
    own_student = systems.student_of("lm", systems.language_model(monolingual))
    models = {
        TRANSFORMER: systems.add(TRANSFORMER, systems.transformer()),
        PBD_MT: systems.add(PBD_MT, own_student),
        pieces: specs.add(f"public-pieces-{data.direction}", with_pieces),
        embeddings: specs.add(f"public-embeddings-{data.direction}", with_embeddings),
        teacher: specs.add(f"public-teacher-{data.direction}", with_teacher),
    }
    rows = {
        system: row_by_directions(system, {data.direction: models[system]}) for system in models
    }
    if len(settings.temperatures) > 1:
        rows[teacher] = rows[teacher].with_changes(tune={BOTH_TEMPERATURES: settings.temperatures})
    return Table(
        name=name,
        title=f"{label} as PBD's teacher",
        caption=f"The pretraining of {label} is in no row's compute.",
        remarks={
            "PBD-MT's teacher is our own, and saw only this study's text.": (PBD_MT,),
            f"The row with {label}'s embeddings has its pieces too.": (embeddings,),
            f"The row that {label} teaches has its pieces and its embeddings too.": (teacher,),
        },
        columns=data.columns,
        overlap=data.overlap,
        rows=tuple(rows.values()),
        claims=(
            Claim(text=f"{embeddings} beat random ones", better=embeddings, worse=pieces),
            Claim(
                text=f"{label}'s teaching adds to its embeddings", better=teacher, worse=embeddings
            ),
            Claim(
                text=f"{label}'s student beats the Transformer", better=teacher, worse=TRANSFORMER
            ),
            Claim(text=f"{label}'s student beats our own teacher's", better=teacher, worse=PBD_MT),
            Claim(
                text="Our own teacher's student beats the Transformer",
                better=PBD_MT,
                worse=TRANSFORMER,
            ),
        ),
    )


TABLE = TableDeclaration(
    summary="A public masked LM, such as XLM-R, as PBD's teacher and as the first embeddings.",
    settings=PublicTeacherTable,
    build=build,
    place=195,
)
