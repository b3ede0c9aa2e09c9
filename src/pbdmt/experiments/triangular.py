"""The talk's triangular transfer (Zhang et al. 2022): from X to Y, with the help of a pivot Z."""

from pbdmt.errors import PbdmtError
from pbdmt.experiments.data import Specs
from pbdmt.experiments.dual_transfer import plain_parent, rows_of
from pbdmt.experiments.transfer import EMBEDDINGS, SOURCE, STACKS, TARGET, Pair, Transfers
from pbdmt.study.parts import parameter_shapes
from pbdmt.study.specs import Hop, ModelSpec, Transfer
from pbdmt.study.table_settings import TriangularTable
from pbdmt.study.tables import Claim, Row, Table

PIVOT, TRIANGULAR = "Pivot translation", "Triangular transfer"
ENCODER, DECODER = ("encoder.*", EMBEDDINGS[SOURCE]), ("decoder.*", EMBEDDINGS[TARGET])


def step_wise(t: Transfers, x_z: Pair, z_y: Pair, x_y: Pair) -> ModelSpec:
    """Kim et al. (2019): an encoder learns X, and stays fixed while a new decoder learns from Z."""
    joint = t.vocabulary(f"{x_z.direction}-joint", [x_z.text], x_z.languages)
    to_y = [joint, t.of_side(z_y, TARGET)]
    first = t.add(
        f"step-wise-{x_z.direction}", t.translator("parent", x_z, [joint, t.of_side(x_z, TARGET)])
    )
    second = t.translator("parent", z_y, to_y, Transfer(model=first, parts=ENCODER), freeze=ENCODER)
    return t.translator(
        "child", x_y, to_y, Transfer(model=t.add(f"step-wise-{z_y.direction}", second))
    )


def _pivot_side(model: ModelSpec, side: int, layers: int | None) -> list[str]:
    """Its embeddings, and what its lowest layers and their input have from the pivot's BERT."""
    stack = STACKS[side]
    depth = next(count for name, count in model.network.layers.items() if name == stack)
    if (layers := depth // 2 if layers is None else layers) > depth:
        raise PbdmtError(f"frozen_layers is {layers}, but the {stack} has {depth}.")
    inputs = [
        name
        for name in parameter_shapes(model)
        if name.startswith((f"{stack}.positions", f"{stack}.input_norm"))
    ]
    lowest = [
        f"{stack}.layers.{n}.{block}.*"
        for n in range(layers)
        for block in ("self_attention", "feed_forward")
    ]
    return [EMBEDDINGS[side], *inputs, *lowest]


def triangular_transfer(
    t: Transfers, settings: TriangularTable, x_z: Pair, z_y: Pair, x_y: Pair
) -> ModelSpec:
    """Both parents keep part of the pivot's BERT fixed, so that they work in one space."""
    z = t.bert(t.monolingual(x_z, TARGET))
    x, y = (t.child_bert(t.monolingual(x_y, side), z) for side in (SOURCE, TARGET))
    parents = []
    for pair, source, target, side in ((x_z, x, z, TARGET), (z_y, z, y, SOURCE)):
        vocabularies = [source.vocabulary, target.vocabulary]
        model = t.translator(
            "parent", pair, vocabularies, source.stack(SOURCE), target.stack(TARGET)
        )
        frozen = _pivot_side(model, side, settings.frozen_layers)
        frozen += [EMBEDDINGS[1 - side]] * settings.freeze_outer_embeddings
        parents.append(
            t.add(f"triangular-{pair.direction}", model.with_changes({"freeze": frozen}))
        )
    halves = Transfer(model=parents[0], parts=ENCODER), Transfer(model=parents[1], parts=DECODER)
    return t.translator("child", x_y, [x.vocabulary, y.vocabulary], *halves)


def triangular(specs: Specs, settings: TriangularTable) -> Table:
    t = Transfers(specs, "triangular")
    x_y, columns = t.child(settings.direction, settings)
    (x, y), z = x_y.languages, settings.pivot
    x_z, z_y = t.parent(f"{x}-{z}"), t.parent(f"{z}-{y}")
    baseline, *others = rows_of(
        t,
        x_y.direction,
        {
            "Baseline": t.no_transfer(x_y),
            "Step-wise pre-training": step_wise(t, x_z, z_y, x_y),
            "Shared target dual transfer": t.dual(z_y, x_y),
            "Shared source dual transfer": t.dual(x_z, x_y),
            TRIANGULAR: triangular_transfer(t, settings, x_z, z_y, x_y),
        },
    )
    chain = tuple(
        Hop(model=plain_parent(t, pair)[0], direction=pair.direction) for pair in (x_z, z_y)
    )
    rows = (baseline, Row(system=PIVOT, chains={x_y.direction: chain}), *others)
    texts = {
        "X": t.monolingual(x_y, SOURCE),
        "Y": t.monolingual(x_y, TARGET),
        "Z": t.monolingual(x_z, TARGET),
    }
    return Table(
        name="triangular",
        title="Triangular transfer",
        caption=f"X is {x}, Y is {y}, and the pivot Z is {z}.",
        columns=columns,
        overlap=t.overlap([x_z, z_y, x_y], columns),
        rows=rows,
        claims=tuple(
            Claim(
                text=f"Triangular transfer beats {row.system}",
                better=TRIANGULAR,
                worse=row.system,
                source="published",
            )
            for row in rows[:-1]
        ),
        kinds_of_data={
            **{
                name: tuple(train for train, _ in text.texts.values())
                for name, text in texts.items()
            },
            "X-Z": (x_z.text,),
            "Z-Y": (z_y.text,),
            "X-Y": (x_y.text,),
        },
    )
