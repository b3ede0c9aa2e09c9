"""The talk's table of CeMAT with back-translation (BT): does pretraining still help beside it?

Direct              no pretraining
mBART, mRASP, XLM   finetuned from the earlier pretrained models
CeMAT               finetuned from CeMAT

A direction with back-translated text has a second column, "+ BT", with models of its own.
"""

from collections import defaultdict

from pydantic import Field, PositiveInt

from pbdmt.errors import PbdmtError, at
from pbdmt.experiments.data.training_text import translated_text
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.finetuned import (
    DIRECT,
    add_child,
    direct_and_finetuned,
    direct_model,
    starts_from,
)
from pbdmt.experiments.systems.multilingual import MRASP
from pbdmt.experiments.systems.pretrained import CEMAT, MBART, XLM, PretrainedSystems
from pbdmt.study.base import Direction, Names, Ref, reverse, sides
from pbdmt.study.specs.models import Dataset, ModelSpec
from pbdmt.study.specs.translations import Hop
from pbdmt.study.table_settings import Changes, FinetuneTable
from pbdmt.study.tables import Claim, Column, Table, row_by_columns

RIVALS = (MBART, MRASP, XLM)


class CematBtTable(FinetuneTable):
    """Finetuned models, with and without back-translated text."""

    back_translated: dict[Direction, Names] = Field(min_length=1)
    """For some of the directions, corpora of the target language. Each gets a second column."""
    amount: PositiveInt | None = None
    """Take only so many of their sentences."""
    shards: PositiveInt = 1
    """The number of jobs that share the translating."""
    longer: Changes = Changes()
    """How training differs for the columns with back-translations."""


def _back_translations(
    systems: PretrainedSystems, settings: CematBtTable, table: str, direction: str, sentences: Ref
) -> Dataset:
    """Direct, trained the other way round, translates for every row, so that all share one text."""
    specs = systems.specs
    backward = reverse(direction)
    _, child = systems.child(backward, settings.directions[direction])
    model = add_child(specs, table, DIRECT, backward, direct_model(systems, settings, child))
    translator = Hop(model=model, direction=backward)
    pairs = translated_text(
        specs, f"cemat-bt-{direction}", translator, sentences, settings.shards, settings.amount
    )
    return systems.data.dataset(pairs, sides(direction))


def build(specs: Specs, settings: CematBtTable, name: str) -> Table:
    systems = PretrainedSystems(specs)
    stray = set(settings.back_translated) - set(settings.directions)
    if stray:
        raise PbdmtError(f"back_translated has {min(stray)}, which is not under directions.")
    starts = starts_from(systems, [*RIVALS, CEMAT])
    models: dict[str, dict[Column, Ref]] = defaultdict(dict)  # by system, then by column
    columns: dict[Column, Ref] = {}
    bt_columns: list[Column] = []
    texts = []

    def add_columns(
        label: str, new_columns: dict[Column, Ref], children: dict[str, ModelSpec]
    ) -> None:
        columns.update(new_columns)
        for system, model in children.items():
            reference = add_child(specs, name, system, label, model)
            models[system] |= dict.fromkeys(new_columns, reference)

    for direction, splits in settings.directions.items():
        text, child = systems.child(direction, splits)
        test_sets = systems.data.columns({direction: splits.test})
        children = direct_and_finetuned(systems, settings, starts, child)
        add_columns(direction, test_sets, children)
        if direction in settings.back_translated:
            _, target = sides(direction)
            sentences = systems.data.further_text(settings.back_translated[direction], [target])
            texts.append(sentences)
            data = (*child.data, _back_translations(systems, settings, name, direction, sentences))
            with at("longer"):
                children_with_bt = {
                    system: model.with_changes(settings.longer, data=data)
                    for system, model in children.items()
                }
            test_sets_with_bt = {
                Column(f"{column.test_set} + BT", direction): corpus
                for column, corpus in test_sets.items()
            }
            add_columns(f"bt-{direction}", test_sets_with_bt, children_with_bt)
            bt_columns += test_sets_with_bt
        texts.append(text)

    return Table(
        name=name,
        title="CeMAT with back-translation",
        caption="Every row has the same back-translations, which Direct made.",
        columns=columns,
        overlap=systems.data.overlap(name, columns, texts),
        rows=tuple(row_by_columns(system, models[system]) for system in models),
        claims=tuple(
            Claim(
                text=f"With back-translation, CeMAT beats {rival}",
                better=CEMAT,
                worse=rival,
                columns=tuple(bt_columns),
                source="published",
            )
            for rival in (DIRECT, *RIVALS)
        ),
    )


TABLE = TableDeclaration(
    summary="From the talk: CeMAT against other pretrained models, with back-translation.",
    settings=CematBtTable,
    build=build,
    place=150,
)
