"""The talk's triangular transfer (Zhang et al. 2022): from X to Y, with the help of a pivot Z.

X-Y has few pairs, while X-Z and Z-Y have many.

Baseline                      the X-Y pairs alone
Pivot translation             an X-Z model, and then a Z-Y model on its output
Step-wise pre-training        X-Z, then Z-Y under the frozen encoder, then X-Y
Shared target dual transfer   from the parent Z-Y
Shared source dual transfer   from the parent X-Z
Triangular transfer           the encoder of X-Z and the decoder of Z-Y: the one row to use all data
"""

from pydantic import NonNegativeInt

from pbdmt.errors import PbdmtError
from pbdmt.experiments.data.corpora import columns_of
from pbdmt.experiments.data.transfer import SOURCE, TARGET, ParallelText, Side
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.transfer import Bert, TransferSystems
from pbdmt.study.base import Language, Ref
from pbdmt.study.specs.models import ModelSpec, Transfer
from pbdmt.study.specs.parts import parameter_shapes
from pbdmt.study.specs.translations import Hop
from pbdmt.study.table_settings import BilingualTable
from pbdmt.study.tables import Claim, Row, Table

PIVOT = "Pivot translation"
TRIANGULAR = "Triangular transfer"

ENCODER = ("encoder.*", SOURCE.embeddings)
DECODER = ("decoder.*", TARGET.embeddings)


class TriangularTable(BilingualTable):
    """Transfer through a pivot language."""

    pivot: Language
    """The pivot language. Both its pairs must be under `transfer.parents`."""
    frozen_layers: NonNegativeInt | None = None
    """How many of the lowest layers stay fixed on the pivot's side. By default, half."""
    freeze_outer_embeddings: bool = False
    """Fix the source's and the target's embeddings too, while the parents train."""


def _pivot_translation(
    systems: TransferSystems, x_z: ParallelText, z_y: ParallelText
) -> tuple[Hop, ...]:
    hops = []
    for pair in (x_z, z_y):
        model, _ = systems.plain_parent(pair)
        hops.append(Hop(model=model, direction=pair.direction))
    return tuple(hops)


def _step_wise(
    systems: TransferSystems, x_z: ParallelText, z_y: ParallelText, x_y: ParallelText
) -> ModelSpec:
    """Kim et al. (2019): an encoder learns X, and stays fixed while a new decoder learns from Z."""
    data = systems.data
    x_and_z = data.vocabulary(f"{x_z.direction}-joint", [x_z.train], x_z.languages)
    y = data.vocabulary_of_side(z_y, TARGET)
    z = data.vocabulary_of_side(x_z, TARGET)
    first = systems.add(
        f"step-wise-{x_z.direction}", systems.translator("parent", x_z, [x_and_z, z])
    )
    encoder = Transfer(model=first, parts=ENCODER)
    second = systems.add(
        f"step-wise-{z_y.direction}",
        systems.translator("parent", z_y, [x_and_z, y], encoder, freeze=ENCODER),
    )
    return systems.translator("child", x_y, [x_and_z, y], Transfer(model=second))


def _frozen_on_pivot_side(model: ModelSpec, side: Side, layers: int | None) -> list[str]:
    """List the pivot's embeddings, and all that the lowest layers have from the pivot's BERT."""
    stack = side.stack
    depth = next(count for name, count in model.network.layers.items() if name == stack)
    if layers is None:
        layers = depth // 2
    if layers > depth:
        raise PbdmtError(f"frozen_layers is {layers}, but the {stack} has {depth}.")
    frozen = [side.embeddings]
    below_the_layers = (f"{stack}.positions", f"{stack}.input_norm")  # a network may lack either
    frozen += [name for name in parameter_shapes(model) if name.startswith(below_the_layers)]
    for layer in range(layers):  # cross-attention is not the BERT's, and so must learn
        frozen.append(f"{stack}.layers.{layer}.self_attention.*")
        frozen.append(f"{stack}.layers.{layer}.feed_forward.*")
    return frozen


def _triangular_transfer(
    systems: TransferSystems,
    settings: TriangularTable,
    x_z: ParallelText,
    z_y: ParallelText,
    x_y: ParallelText,
) -> ModelSpec:
    """Both parents keep part of the pivot's BERT fixed, so that they work in one space."""
    z = systems.bert(systems.data.monolingual(x_z, TARGET))
    x = systems.child_bert(systems.data.monolingual(x_y, SOURCE), z)
    y = systems.child_bert(systems.data.monolingual(x_y, TARGET), z)

    def parent(pair: ParallelText, source: Bert, target: Bert, pivot_side: Side) -> Ref:
        vocabularies = [source.vocabulary, target.vocabulary]
        stacks = [source.as_stack(SOURCE), target.as_stack(TARGET)]
        model = systems.translator("parent", pair, vocabularies, *stacks)
        frozen = _frozen_on_pivot_side(model, pivot_side, settings.frozen_layers)
        if settings.freeze_outer_embeddings:
            frozen.append(pivot_side.opposite.embeddings)
        return systems.add(f"triangular-{pair.direction}", model.with_changes(freeze=tuple(frozen)))

    encoder = Transfer(model=parent(x_z, x, z, pivot_side=TARGET), parts=ENCODER)
    decoder = Transfer(model=parent(z_y, z, y, pivot_side=SOURCE), parts=DECODER)
    return systems.translator("child", x_y, [x.vocabulary, y.vocabulary], encoder, decoder)


def build(specs: Specs, settings: TriangularTable, name: str) -> Table:
    systems = TransferSystems(specs, name)
    data = systems.data
    x_y = data.parallel(settings.direction, settings)
    columns = columns_of(specs, {settings.direction: settings.test})
    x, y = x_y.languages
    z = settings.pivot
    x_z = data.parent(f"{x}-{z}")
    z_y = data.parent(f"{z}-{y}")
    models = {
        "Baseline": systems.no_transfer(x_y),
        "Step-wise pre-training": _step_wise(systems, x_z, z_y, x_y),
        "Shared target dual transfer": systems.dual_transfer(parent=z_y, child=x_y),
        "Shared source dual transfer": systems.dual_transfer(parent=x_z, child=x_y),
        TRIANGULAR: _triangular_transfer(systems, settings, x_z, z_y, x_y),
    }
    baseline, *transfers = systems.rows(x_y.direction, models)
    pivot = Row(system=PIVOT, chains={x_y.direction: _pivot_translation(systems, x_z, z_y)})
    rows = (baseline, pivot, *transfers)
    return Table(
        name=name,
        title="Triangular transfer",
        caption=f"X is {x}, Y is {y}, and the pivot Z is {z}.",
        columns=columns,
        overlap=data.overlap([x_z, z_y, x_y], columns),
        rows=rows,
        claims=tuple(
            Claim(
                text=f"Triangular transfer beats {row.system}",
                better=TRIANGULAR,
                worse=row.system,
                source="published",
            )
            for row in rows
            if row.system != TRIANGULAR
        ),
        kinds_of_data={
            "X": (data.monolingual(x_y, SOURCE).train[x],),
            "Y": (data.monolingual(x_y, TARGET).train[y],),
            "Z": (data.monolingual(x_z, TARGET).train[z],),
            "X-Z": (x_z.train,),
            "Z-Y": (z_y.train,),
            "X-Y": (x_y.train,),
        },
    )


TABLE = TableDeclaration(
    summary="From the talk: triangular transfer against five baselines.",
    settings=TriangularTable,
    build=build,
    place=130,
)
