"""The talk's ablation of CeMAT. Each row but Direct is finetuned from a parent of its own.

Direct              no pretraining
Bilingual           pretrained on the pairs alone
Monolingual         pretrained on the monolingual text alone
Bi- & Monolingual   CeMAT itself
w/o ACM             no aligned code-switching and masking
w/o DM              no dynamic masking: one fixed share of tokens is masked
w/o encoder loss    the source is masked, but the encoder need not predict it
w/o encoder mask    the source is not masked
"""

from functools import partial

from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.finetuned import compare_parents
from pbdmt.experiments.systems.pretrained import CEMAT, PretrainedSystems
from pbdmt.study.base import slug
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.table_settings import FinetuneTable
from pbdmt.study.tables import Claim, Table

WHOLE = "Bi- & Monolingual"
CEMAT_ARGUMENTS: dict[str, dict[str, bool]] = {
    "Bilingual": {"monolingual": False},
    "Monolingual": {"parallel": False},
    WHOLE: {},
    "w/o ACM": {"aligned": False},
    "w/o DM": {"dynamic": False},
    "w/o encoder loss": {"encoder_loss": False},
    "w/o encoder mask": {"encoder_mask": False},
}


def _finetuned(
    systems: PretrainedSystems, name: str, parent: ModelSpec, child: ModelSpec
) -> ModelSpec:
    return systems.child_of(name, parent, systems.with_own_finetuning(CEMAT, child))


def build(specs: Specs, settings: FinetuneTable, name: str) -> Table:
    systems = PretrainedSystems(specs)
    starts = {}
    for system, arguments in CEMAT_ARGUMENTS.items():
        parent_name = "cemat" if system == WHOLE else f"cemat-{slug(system)}"
        starts[system] = partial(_finetuned, systems, parent_name, systems.cemat(**arguments))
    comparison = compare_parents(systems, settings, name, starts)
    return Table(
        name=name,
        title="What each part of CeMAT adds",
        caption=(
            f"{WHOLE} is CeMAT. ACM is aligned code-switching and masking; without dynamic "
            f"masking, DM, every rate is {systems.settings.pretraining.cemat.fixed:g}."
        ),
        columns=comparison.columns,
        overlap=comparison.overlap,
        rows=comparison.rows,
        claims=tuple(
            Claim(
                text=f"CeMAT beats its ablation: {row.system}",
                better=WHOLE,
                worse=row.system,
                source="published",
            )
            for row in comparison.rows
            if row.system != WHOLE
        ),
    )


TABLE = TableDeclaration(
    summary="From the talk: CeMAT without each of its parts.",
    settings=FinetuneTable,
    build=build,
    place=140,
)
