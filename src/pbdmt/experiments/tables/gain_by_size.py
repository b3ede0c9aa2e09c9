"""A table of our own: how PBD's gain depends on the number of training pairs.

Transformer         no teacher
PBD-MT              its teacher saw the same pairs
PBD-MT, more data   its teacher also saw monolingual text

Each size is a column, with its own vocabulary and teachers, so nothing knows of the other pairs.
"""

from collections import defaultdict

from pydantic import Field, PositiveInt

from pbdmt.errors import at
from pbdmt.experiments.data.bilingual import bitext
from pbdmt.experiments.data.corpora import raw_text
from pbdmt.experiments.data.training_text import overlap_count
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.bilingual import TRANSFORMER
from pbdmt.experiments.systems.multilingual import PBD_MT
from pbdmt.experiments.systems.slices import MORE_DATA, SliceSystems
from pbdmt.study.base import Direction, Language, Name, Names, Ref, sides
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.table_settings import BilingualTable, Slice, TableSettings
from pbdmt.study.tables import Claim, Column, Table, row_by_columns, size_label


class GainBySizeTable(TableSettings):
    """PBD's gain against the number of training pairs."""

    direction: Direction
    """Source and target language."""
    sizes: dict[PositiveInt, Slice] = Field(min_length=2)
    """The training sets by their numbers of pairs, which label the columns."""
    dev: Name
    """The development corpus."""
    test: Name
    """The test corpus."""
    monolingual: dict[Language, Names] = {}
    """Corpora of either language, for a further row whose teachers see them too."""

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return self.dev, self.test


def _models(systems: SliceSystems, settings: GainBySizeTable) -> dict[str, ModelSpec]:
    models = {
        TRANSFORMER: systems.transformer(),
        PBD_MT: systems.student_of("lm", systems.language_model(monolingual={})),
    }
    if settings.monolingual:
        models[MORE_DATA] = systems.pbd_mt_with_more_data(settings.monolingual)
    return models


def build(specs: Specs, settings: GainBySizeTable, name: str) -> Table:
    models: dict[str, dict[Column, Ref]] = defaultdict(dict)  # by system, then by column
    columns = []
    texts = []
    for pairs, training_set in sorted(settings.sizes.items()):
        column = Column(size_label(pairs), settings.direction)
        columns.append(column)
        corpora = BilingualTable(
            direction=settings.direction,
            train=training_set.train,
            dev=settings.dev,
            test=(settings.test,),
        )
        with at(f"sizes.{pairs}"):
            data = bitext(specs, corpora, f"{name}.{pairs}")
            texts.append(data.text)
            systems = SliceSystems(specs, data, training_set, label=str(pairs))
            for system, model in _models(systems, settings).items():
                models[system][column] = systems.add(system, model)
    test_set = raw_text(specs, settings.test, sides(settings.direction))
    students = [system for system in models if system != TRANSFORMER]
    return Table(
        name=name,
        title="PBD's gain by the number of pairs",
        caption=f"Every column is of {settings.test}.",
        remarks={
            "A teacher saw only its student's pairs.": (PBD_MT,),
            "With more data, it saw monolingual text too.": (MORE_DATA,),
        },
        columns=dict.fromkeys(columns, test_set),
        overlap=overlap_count(specs, name, texts, {settings.test: test_set}),
        rows=tuple(row_by_columns(system, models[system]) for system in models),
        claims=tuple(
            Claim(
                text=f"With {column.test_set}, {student} beats the Transformer",
                better=student,
                worse=TRANSFORMER,
                columns=(column,),
            )
            for student in students
            for column in columns
        ),
        drawn=True,
    )


TABLE = TableDeclaration(
    summary="PBD's gain by the size of the corpus. It is also a figure.",
    settings=GainBySizeTable,
    build=build,
    place=190,
)
