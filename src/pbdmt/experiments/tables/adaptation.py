"""A model from anywhere, finetuned on the study's corpus, against training from scratch.

Direct      the study's Transformer, from random weights
Parent      the stored model as it is, if it already translates this direction
Finetuned   the stored model trained on, with its vocabulary grown to suit the corpus
"""

from pathlib import Path
from typing import Annotated

from pbdmt.errors import PbdmtError, at
from pbdmt.experiments.data.bilingual import bitext
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.rows import row_by_directions
from pbdmt.experiments.systems.adapted import (
    OutsideParent,
    adapted_child,
    public_parent,
    stored_parent,
)
from pbdmt.experiments.systems.bilingual import bilingual_row, transformer
from pbdmt.experiments.systems.finetuned import DIRECT
from pbdmt.study.base import Language, one_or_many, sides
from pbdmt.study.public_names import is_public
from pbdmt.study.table_settings import BilingualTable, Changes
from pbdmt.study.tables import Claim, Table

PARENT = "Parent"
FINETUNED = "Finetuned"
PARENT_NAME = "parent"


class AdaptationTable(BilingualTable):
    """A stored or public model, finetuned on one direction. Either language may be new to it."""

    model: str
    """Its folder, from the study file: one of ours, or one that `pbdmt import` made. Or a public
    model, as `hf:NAME@REVISION` or `hf:FOLDER`."""
    new_languages: Annotated[tuple[Language, ...], one_or_many] = ()
    """The direction's languages that a public model lacks, and for which it gets new subwords."""
    trim: bool | None = None
    """Drop the pieces that the corpus does not need. By default, only from a public model."""
    finetuning: Changes = Changes()
    """How finetuning differs from the parent's network and the study's `translator.training`."""


def _parent(specs: Specs, settings: AdaptationTable) -> OutsideParent:
    if not is_public(settings.model):
        folder = specs.folder / Path(settings.model).expanduser()
        return stored_parent(specs, PARENT_NAME, folder, settings.direction)
    foreign = set(settings.new_languages) - set(sides(settings.direction))
    if foreign:
        raise PbdmtError(f"new_languages has {min(foreign)}, which is not in {settings.direction}.")
    return public_parent(
        specs, PARENT_NAME, settings.model, [settings.direction], settings.new_languages
    )


def build(specs: Specs, settings: AdaptationTable, name: str) -> Table:
    data = bitext(specs, settings, name)
    parent = _parent(specs, settings)
    trim = parent.is_public if settings.trim is None else settings.trim
    finetuned = adapted_child(
        specs, parent, transformer(specs.study, data), data.text, label=PARENT_NAME, trim=trim
    )
    with at("finetuning"):
        finetuned = finetuned.with_changes(settings.finetuning)
    rivals = [bilingual_row(specs, data, DIRECT, "from-scratch", transformer(specs.study, data))]
    if parent.translates:
        rivals.append(row_by_directions(PARENT, {settings.direction: parent.name}))
    return Table(
        name=name,
        title="Finetuning a model on this corpus",
        caption=(
            "The parent's own training is in no row's compute, and its text may overlap the test "
            "sets."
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
