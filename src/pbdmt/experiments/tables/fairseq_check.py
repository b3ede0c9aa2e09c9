"""A control of our own: does our trainer make as good a Transformer as real fairseq does?

Transformer (fairseq)   trained and decoded by fairseq
Transformer (Adam)      the same spec in our trainer, with only what fairseq's row also has
"""

from pbdmt.experiments.data.bilingual import bitext
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.bilingual import bilingual_row, transformer
from pbdmt.study.table_settings import BilingualTable
from pbdmt.study.tables import Table


def build(specs: Specs, settings: BilingualTable, name: str) -> Table:
    data = bitext(specs, settings, name)
    by_pbdmt = transformer(specs.study, data).with_changes(
        {"training": {"optimiser": "adamw", "select": "last", "average": 1, "patience": None}}
    )
    by_fairseq = by_pbdmt.with_changes(toolkit="fairseq")
    return Table(
        name=name,
        title="Our Transformer against fairseq's",
        caption="Both train with Adam on the same tokens. fairseq trains and decodes its own row.",
        columns=data.columns,
        overlap=data.overlap,
        rows=(
            bilingual_row(specs, data, "Transformer (fairseq)", "transformer-fairseq", by_fairseq),
            bilingual_row(specs, data, "Transformer (Adam)", "transformer-adam", by_pbdmt),
        ),
    )


TABLE = TableDeclaration(
    summary="Our Transformer and real fairseq's, both with Adam. It needs fairseq's environment.",
    settings=BilingualTable,
    build=build,
    place=210,
)
