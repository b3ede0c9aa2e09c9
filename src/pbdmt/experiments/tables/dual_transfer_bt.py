"""The talk's table of dual transfer with back-translation (BT): do their gains add up?

no transfer, dual transfer   on the child's real pairs
each + 4m BT                 and on some back-translated sentences of the target language
each + 130m BT               and on many

A system's back-translations come from the same system in the reverse direction.
"""

from pydantic import PositiveInt

from pbdmt.errors import at
from pbdmt.experiments.data.corpora import columns_of
from pbdmt.experiments.data.training_text import translated_text
from pbdmt.experiments.data.transfer import TARGET, ParallelText
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.transfer import DUAL, NO_TRANSFER, TransferSystems
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import Hop
from pbdmt.study.table_settings import Changes, TransferTable
from pbdmt.study.tables import Claim, Table

AMOUNT_LABELS = ("4m", "130m")
"""The rows keep the talk's names, whatever the study's amounts."""


class BackTranslationTable(TransferTable):
    """Dual transfer with back-translated monolingual text of the target language."""

    amounts: tuple[PositiveInt, PositiveInt]
    """The numbers of sentences that stand for the talk's 4 and 130 million."""
    shards: PositiveInt = 1
    """The number of jobs that share the translating of each amount."""
    longer: Changes = Changes()
    """How training differs for the rows with back-translations."""


def _with_bt(system: str, label: str) -> str:
    return f"{system} + {label} BT"


def _models(
    systems: TransferSystems, parent: ParallelText, child: ParallelText
) -> dict[str, ModelSpec]:
    return {NO_TRANSFER: systems.no_transfer(child), DUAL: systems.dual_transfer(parent, child)}


def _claims() -> tuple[Claim, ...]:
    bt_adds = Claim(
        text="Back-translation adds to dual transfer",
        better=_with_bt(DUAL, "4m"),
        worse=DUAL,
        source="published",
    )
    transfer_adds = [
        Claim(
            text=f"Dual transfer adds to {label} BT",
            better=_with_bt(DUAL, label),
            worse=_with_bt(NO_TRANSFER, label),
            source="published",
        )
        for label in AMOUNT_LABELS
    ]
    return bt_adds, *transfer_adds


def build(specs: Specs, settings: BackTranslationTable, name: str) -> Table:
    systems = TransferSystems(specs, name)
    parent = systems.data.parent(settings.parent)
    child = systems.data.parallel(settings.direction, settings)
    columns = columns_of(specs, {settings.direction: settings.test})
    models = _models(systems, parent, child)

    backward = child.reversed.direction
    back_translators = {
        system: Hop(model=systems.add_row_model(system, backward, model), direction=backward)
        for system, model in _models(systems, parent.reversed, child.reversed).items()
    }
    source, target = child.languages
    sentences = systems.data.monolingual(child, TARGET).train[target]
    for label, amount in zip(AMOUNT_LABELS, settings.amounts, strict=True):
        for system, translator in back_translators.items():
            pairs = translated_text(
                specs,
                f"by-{translator.model}-{amount}",
                translator,
                sentences,
                settings.shards,
                first=amount,
            )
            model = models[system]
            vocabularies = {
                source: model.vocabularies["source"],
                target: model.vocabularies["target"],
            }
            data = (*model.data, systems.data.dataset(pairs, vocabularies))
            with at("longer"):
                models[_with_bt(system, label)] = model.with_changes(settings.longer, data=data)

    few, many = settings.amounts
    return Table(
        name=name,
        title="Dual transfer with back-translation",
        caption=f"The names are the talk's: 4m is {few:,} sentences here, and 130m is {many:,}.",
        columns=columns,
        overlap=systems.data.overlap([parent, child], columns),
        rows=systems.rows(child.direction, models),
        claims=_claims(),
    )


TABLE = TableDeclaration(
    summary="From the talk: dual transfer with back-translation.",
    settings=BackTranslationTable,
    build=build,
    place=110,
)
