"""A model from anywhere, finetuned on the study's corpus, against training from scratch.

Direct      the study's Transformer, from random weights
Parent      the stored model as it is, if it already translates this direction
Finetuned   the stored model trained on, with its vocabulary grown to suit the corpus
"""

from pbdmt.experiments.data.bilingual import bitext
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.adapted import FINETUNED, PARENT, parent_and_finetuned
from pbdmt.experiments.systems.bilingual import bilingual_row, transformer
from pbdmt.experiments.systems.finetuned import DIRECT
from pbdmt.study.table_settings import Adaptation, BilingualTable
from pbdmt.study.tables import Claim, Table, row_by_directions


class AdaptationTable(BilingualTable, Adaptation):
    """A stored or public model, finetuned on one direction. Either language may be new to it."""


def build(specs: Specs, settings: AdaptationTable, name: str) -> Table:
    data = bitext(specs, settings, name)
    parent, finetuned = parent_and_finetuned(specs, settings, data)
    rivals = [bilingual_row(specs, data, DIRECT, "from-scratch", transformer(specs.study, data))]
    if parent.translates:
        rivals.append(row_by_directions(PARENT, {settings.direction: parent.name}))
    return Table(
        name=name,
        title="Finetuning a model on this corpus",
        caption=(
            "The parent's own training is in no row's compute. If it does not remember its text, "
            "that may overlap the test sets."
        ),
        remarks={"Direct starts from random weights.": (DIRECT,)},
        columns=data.columns,
        overlap=data.overlap,
        rows=(*rivals, bilingual_row(specs, data, FINETUNED, "finetuned", finetuned)),
        claims=tuple(
            Claim(text=f"Finetuning beats {rival.system}", better=FINETUNED, worse=rival.system)
            for rival in rivals
        ),
    )


TABLE = TableDeclaration(
    summary="A model from anywhere, finetuned on your corpus, beside one from scratch.",
    settings=AdaptationTable,
    build=build,
    place=200,
)
