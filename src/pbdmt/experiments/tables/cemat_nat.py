"""The talk's table of CeMAT as the start of a non-autoregressive model.

Autoregressive   a Transformer from random weights: the score to approach
Direct           Mask-Predict from random weights
mRASP            Mask-Predict from a parent whose decoder reads from left to right
CeMAT            Mask-Predict from a parent whose decoder already fills in masks
"""

from collections import defaultdict

from pydantic import Field, PositiveInt

from pbdmt.errors import PbdmtError, at
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.finetuned import DIRECT
from pbdmt.experiments.systems.multilingual import MRASP
from pbdmt.experiments.systems.non_autoregressive import (
    autoregressive_teacher,
    mask_predict,
    on_distilled_data,
)
from pbdmt.experiments.systems.pretrained import CEMAT, PretrainedSystems
from pbdmt.study.base import Direction, Name, Ref, slug
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import Hop
from pbdmt.study.table_settings import Changes, Splits, TableSettings, corpora_evaluated_in
from pbdmt.study.tables import Claim, Column, Table, row_by_columns

AUTOREGRESSIVE = "Autoregressive"


class NatTask(Splits):
    """The corpora of one column of `cemat_nat`."""

    direction: Direction
    """Source and target language."""
    distilled: bool = False
    """Train on the autoregressive row's translations of the training sources."""


class CematNatTable(TableSettings):
    """Mask-Predict, from random weights and from pretrained models."""

    tasks: dict[Name, NatTask] = Field(min_length=1)
    """Each task gets models of its own, which bear its name."""
    students: Changes = Changes()
    """How the Mask-Predict models differ from the multilingual parents."""
    shards: PositiveInt = 1
    """The number of jobs that share each task's distilling."""

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return corpora_evaluated_in(self.tasks.values())


def _students(
    systems: PretrainedSystems, settings: CematNatTable, child: ModelSpec
) -> dict[str, ModelSpec]:
    with at("students"):
        child = child.with_changes(settings.students)
    masked = mask_predict(child)
    return {
        DIRECT: masked,
        MRASP: systems.finetuned(MRASP, masked),
        CEMAT: systems.finetuned(CEMAT, masked),
    }


def build(specs: Specs, settings: CematNatTable, name: str) -> Table:
    systems = PretrainedSystems(specs)
    models: dict[str, dict[Column, Ref]] = defaultdict(dict)  # by system, then by column
    columns: dict[Column, Ref] = {}
    texts = []
    for label, task in settings.tasks.items():
        with at(f"tasks.{label}"):
            task_columns = systems.data.columns({task.direction: task.test})
            if any(column in columns for column in task_columns):
                raise PbdmtError("another task has this direction and test set.")
            text, child = systems.child(task.direction, task)
            teacher = Hop(
                model=autoregressive_teacher(systems, label, child), direction=task.direction
            )
            if task.distilled:
                child = on_distilled_data(systems, label, child, text, teacher, settings.shards)
        columns |= task_columns
        texts.append(text)
        models[AUTOREGRESSIVE] |= dict.fromkeys(task_columns, teacher.model)
        for system, model in _students(systems, settings, child).items():
            student = specs.add(f"{slug(system)}-mask-predict-on-{label}", model, shared=True)
            models[system] |= dict.fromkeys(task_columns, student)
    return Table(
        name=name,
        title="CeMAT as the start of Mask-Predict",
        caption=(
            f"All but {AUTOREGRESSIVE} are Mask-Predict. It and {DIRECT} start from random weights."
        ),
        columns=columns,
        overlap=systems.data.overlap(name, columns, texts),
        rows=tuple(row_by_columns(system, models[system]) for system in models),
        claims=tuple(
            Claim(
                text=f"In Mask-Predict, CeMAT beats {rival}",
                better=CEMAT,
                worse=rival,
                source="published",
            )
            for rival in (DIRECT, MRASP)
        ),
    )


TABLE = TableDeclaration(
    summary="From the talk: CeMAT as the start of Mask-Predict.",
    settings=CematNatTable,
    build=build,
    place=160,
)
