"""A table of our own: how PBD's gain depends on the compute that goes into the teacher.

Transformer       no teacher
PBD-MT, <label>   one row for each teacher. The students differ in nothing else
"""

from pydantic import Field

from pbdmt.errors import at
from pbdmt.experiments.data.bilingual import bitext
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.bilingual import TRANSFORMER
from pbdmt.experiments.systems.multilingual import PBD_MT
from pbdmt.experiments.systems.slices import SliceSystems
from pbdmt.study.base import Name
from pbdmt.study.table_settings import BilingualTable, Changes, Slice
from pbdmt.study.tables import Claim, Table, row_by_directions


class GainByTeacherTable(BilingualTable):
    """PBD's gain against the teacher's compute."""

    teachers: dict[Name, Changes] = Field(min_length=2)
    """How each teacher differs from the study's, by the label of its student's row."""


def build(specs: Specs, settings: GainByTeacherTable, name: str) -> Table:
    data = bitext(specs, settings, name)
    systems = SliceSystems(specs, data, Slice(train=settings.train), label="by-teacher")
    usual_teacher = systems.language_model(monolingual={})
    students = {}
    for label, changes in settings.teachers.items():
        with at(f"teachers.{label}"):
            teacher = usual_teacher.with_changes(changes)
        students[f"{PBD_MT}, {label} teacher"] = systems.student_of(f"lm-{label}", teacher)
    models = {TRANSFORMER: systems.transformer(), **students}
    return Table(
        name=name,
        title="PBD's gain by the teacher's compute",
        caption="Every teacher saw only its student's pairs.",
        columns=data.columns,
        overlap=data.overlap,
        rows=tuple(
            row_by_directions(system, {data.direction: systems.add(system, model)})
            for system, model in models.items()
        ),
        claims=tuple(
            Claim(text=f"{student} beats the Transformer", better=student, worse=TRANSFORMER)
            for student in students
        ),
        drawn=True,
    )


TABLE = TableDeclaration(
    summary="PBD's gain by the teacher's size and training. It is also a figure.",
    settings=GainByTeacherTable,
    build=build,
    place=195,
)
