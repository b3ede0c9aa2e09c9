"""A control of our own: does our trainer make as good a Transformer as real fairseq does?"""

from pbdmt.experiments.data import Specs
from pbdmt.experiments.systems import bilingual_row, transformer
from pbdmt.study.table_settings import BilingualTable
from pbdmt.study.tables import Table


def fairseq_check(specs: Specs, settings: BilingualTable) -> Table:
    data = specs.bitext("fairseq_check", settings)
    ours = transformer(specs.study, data).with_changes(
        {"training": {"optimiser": "adamw", "select": "last", "average": 1}}
    )
    theirs = ours.with_changes({"toolkit": "fairseq"})
    return Table(
        name="fairseq_check",
        title="Our Transformer against fairseq's",
        caption="Both train with Adam on the same tokens. fairseq trains and decodes its own row.",
        columns=data.columns,
        overlap=data.overlap,
        rows=(
            bilingual_row(specs, data, "Transformer (fairseq)", "transformer-fairseq", theirs),
            bilingual_row(specs, data, "Transformer (Adam)", "transformer-adam", ours),
        ),
    )
