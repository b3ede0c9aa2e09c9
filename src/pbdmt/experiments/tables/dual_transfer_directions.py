"""The talk's table of dual transfer to other directions, with a new source, target or both.

no transfer     the child's pairs alone
BERT2BERT       the child's monolingual text too, through a BERT for each stack
dual transfer   the parent's text and pairs too
"""

from collections import defaultdict

from pydantic import Field

from pbdmt.experiments.data.corpora import columns_of
from pbdmt.experiments.data.transfer import SOURCE, TARGET, ParallelText
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.transfer import BERT2BERT, DUAL, NO_TRANSFER, TransferSystems
from pbdmt.study.base import Direction, Ref
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.table_settings import Child, TableSettings, corpora_evaluated_in
from pbdmt.study.tables import Claim, Column, Table, row_by_directions


class TransferDirectionsTable(TableSettings):
    """Transfer to several directions."""

    directions: dict[Direction, Child] = Field(min_length=1)
    """Each direction gets models of its own."""

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return corpora_evaluated_in(self.directions.values())


def _models(
    systems: TransferSystems, parent: ParallelText, child: ParallelText
) -> dict[str, ModelSpec]:
    source_bert = systems.bert(systems.data.monolingual(child, SOURCE))
    target_bert = systems.bert(systems.data.monolingual(child, TARGET))
    return {
        NO_TRANSFER: systems.no_transfer(child),
        BERT2BERT: systems.bert_to_bert(child, source_bert, target_bert),
        DUAL: systems.dual_transfer(parent, child),
    }


def build(specs: Specs, settings: TransferDirectionsTable, name: str) -> Table:
    systems = TransferSystems(specs, name)
    models: dict[str, dict[str, Ref]] = defaultdict(dict)  # by system, then by direction
    columns: dict[Column, Ref] = {}
    pairs = []
    for direction, corpora in settings.directions.items():
        parent = systems.data.parent(corpora.parent)
        child = systems.data.parallel(direction, corpora)
        pairs += [parent, child]
        columns |= columns_of(specs, {direction: corpora.test})
        for system, model in _models(systems, parent, child).items():
            models[system][direction] = systems.add_row_model(system, direction, model)
    parents = [
        f"{corpora.parent} for {direction}" for direction, corpora in settings.directions.items()
    ]
    return Table(
        name=name,
        title="Dual transfer in other directions",
        caption=f"The parents are {', '.join(parents)}.",
        columns=columns,
        overlap=systems.data.overlap(pairs, columns),
        rows=tuple(row_by_directions(system, models[system]) for system in models),
        claims=tuple(
            Claim(
                text=f"In other directions, dual transfer beats {rival}",
                better=DUAL,
                worse=rival,
                source="published",
            )
            for rival in (NO_TRANSFER, BERT2BERT)
        ),
    )


TABLE = TableDeclaration(
    summary="From the talk: dual transfer in other directions.",
    settings=TransferDirectionsTable,
    build=build,
    place=100,
)
