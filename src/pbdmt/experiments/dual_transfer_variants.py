"""The talk's further tables of dual transfer: by size, direction, back-translation and domain."""

from dataclasses import replace

from pbdmt.errors import PbdmtError
from pbdmt.experiments.data import Specs
from pbdmt.experiments.dual_transfer import BERT2BERT, DUAL, NONE, plain_parent, rows_of
from pbdmt.experiments.multilingual import changed, having
from pbdmt.experiments.transfer import SIDES, SOURCE, TARGET, Transfers, differing
from pbdmt.study.base import Ref, slug
from pbdmt.study.specs import Hop, Transfer
from pbdmt.study.table_settings import (
    BackTranslationTable,
    DomainTable,
    TransferDirectionsTable,
    TransferSizeTable,
)
from pbdmt.study.tables import Claim, Column, Row, Table, row_by_columns, size_label

FROZEN = f"{DUAL}, frozen parent encoder"


def dual_transfer_size(specs: Specs, settings: TransferSizeTable) -> Table:
    t = Transfers(specs, "dual_transfer_size")
    parent, (child, tests) = t.parent(settings.parent), t.child(settings.direction, settings)
    if len(tests) > 1 or SOURCE not in differing(parent, child):
        raise PbdmtError(
            "this table takes one test set, and a parent with another source language."
        )
    columns = {n: Column(size_label(n), child.direction) for n in sorted(set(settings.sizes))}
    models: dict[str, dict[Column, Ref]] = {DUAL: {}, FROZEN: {}}
    for system, own in models.items():
        for size, column in columns.items():
            model = t.dual(parent, replace(child, first=size), frozen_encoder=system == FROZEN)
            own[column] = t.add(f"{slug(system)}-{size}-{child.direction}", model)
    claims = {
        "With no child pairs, freezing the parent's encoder helps": (FROZEN, DUAL, [0]),
        "With child pairs, it does better unfrozen": (DUAL, FROZEN, [n for n in columns if n]),
    }
    return Table(
        name="dual_transfer_size",
        title="Dual transfer by the size of the child's corpus",
        caption=f"The parent is {parent.direction}, and every column is of {settings.test[0]}.",
        columns=dict.fromkeys(columns.values(), *tests.values()),
        overlap=t.overlap([parent, child], tests),
        rows=tuple(row_by_columns(system, own) for system, own in models.items()),
        claims=tuple(
            Claim(
                text=text,
                better=better,
                worse=worse,
                columns=tuple(columns[n] for n in sizes),
                source="published",
            )
            for text, (better, worse, sizes) in claims.items()
            if sizes and set(sizes) <= set(columns)
        ),
        drawn=True,
    )


def dual_transfer_directions(specs: Specs, settings: TransferDirectionsTable) -> Table:
    t, pairs, columns = Transfers(specs, "dual_transfer_directions"), [], dict[Column, Ref]()
    chains: dict[str, dict[str, tuple[Hop, ...]]] = {}
    for direction, splits in settings.directions.items():
        parent, (child, tests) = t.parent(splits.parent), t.child(direction, splits)
        models = {
            NONE: t.no_transfer(child),
            BERT2BERT: t.bert_to_bert(
                child, [t.bert(t.monolingual(child, side)) for side in SIDES]
            ),
            DUAL: t.dual(parent, child),
        }
        for row in rows_of(t, direction, models):
            chains.setdefault(row.system, {}).update(row.chains)
        pairs += [parent, child]
        columns |= tests
    parents = ", ".join(f"{splits.parent} for {d}" for d, splits in settings.directions.items())
    return Table(
        name="dual_transfer_directions",
        title="Dual transfer in other directions",
        caption=f"The parents are {parents}.",
        columns=columns,
        overlap=t.overlap(pairs, columns),
        rows=tuple(Row(system=system, chains=own) for system, own in chains.items()),
        claims=tuple(
            Claim(
                text=f"In other directions, dual transfer beats {other}",
                better=DUAL,
                worse=other,
                source="published",
            )
            for other in (NONE, BERT2BERT)
        ),
    )


def dual_transfer_bt(specs: Specs, settings: BackTranslationTable) -> Table:
    """Each system's back-translations come from the same system in the reverse direction."""
    t = Transfers(specs, "dual_transfer_bt")
    parent, (child, columns) = t.parent(settings.parent), t.child(settings.direction, settings)
    models = {NONE: t.no_transfer(child), DUAL: t.dual(parent, child)}
    backwards = {NONE: t.no_transfer(child.reversed), DUAL: t.dual(parent.reversed, child.reversed)}
    text, _ = t.monolingual(child, TARGET).texts[child.languages[TARGET]]
    for label, amount in zip(("4m", "130m"), settings.amounts, strict=True):
        for row in rows_of(t, child.reversed.direction, backwards):
            (hop,), plain = row.chains[child.reversed.direction], models[row.system]
            pairs = specs.translated(f"by-{hop.model}-{amount}", hop, text, settings.shards, amount)
            vocabularies = dict(zip(child.languages, plain.vocabularies.values(), strict=True))
            more = having(plain, data=(*plain.data, t.dataset(pairs, vocabularies)))
            models[f"{row.system} + {label} BT"] = changed(more, settings.longer, "longer")
    few, many = settings.amounts
    return Table(
        name="dual_transfer_bt",
        title="Dual transfer with back-translation",
        caption=f"The names are the talk's: 4m is {few:,} sentences here, and 130m is {many:,}.",
        columns=columns,
        overlap=t.overlap([parent, child], columns),
        rows=rows_of(t, child.direction, models),
        claims=(
            Claim(
                text="Back-translation adds to dual transfer",
                better=f"{DUAL} + 4m BT",
                worse=DUAL,
                source="published",
            ),
            *(
                Claim(
                    text=f"Dual transfer adds to {label} BT",
                    better=f"{DUAL} + {label} BT",
                    worse=f"{NONE} + {label} BT",
                    source="published",
                )
                for label in ("4m", "130m")
            ),
        ),
    )


def dual_transfer_domain(specs: Specs, settings: DomainTable) -> Table:
    t = Transfers(specs, "dual_transfer_domain")
    parent, (child, columns) = t.parent(settings.direction), t.child(settings.direction, settings)
    if missing := set(child.languages) - set(settings.monolingual):
        raise PbdmtError(f"monolingual needs the new domain's text in {min(missing)}.")
    texts = [
        t.monolingual(child, s, settings.monolingual[c], f"domain-{c}")
        for s, c in enumerate(child.languages)
    ]
    general, (plain, vocabularies) = (
        [t.bert(t.monolingual(parent, s)) for s in SIDES],
        plain_parent(t, parent),
    )
    baselines = {
        f"{NONE} (child vocabulary)": t.no_transfer(child),
        f"{BERT2BERT} (child vocabulary)": t.bert_to_bert(child, [t.bert(text) for text in texts]),
        "finetuning (parent vocabulary)": t.translator(
            "child", child, vocabularies, Transfer(model=plain)
        ),
    }
    duals = {
        f"{DUAL} ({whose} vocabulary)": t.dual(
            parent,
            child,
            {
                s: (
                    general[s],
                    t.child_bert(texts[s], general[s], same_vocabulary=whose == "parent"),
                )
                for s in SIDES
            },
        )
        for whose in ("parent", "child")
    }
    return Table(
        name="dual_transfer_domain",
        title="Dual transfer to a new domain",
        caption="The parent has the same languages, in another domain.",
        columns=columns,
        overlap=t.overlap([parent, child], columns),
        rows=rows_of(t, child.direction, baselines | duals),
        claims=tuple(
            Claim(
                text=f"In a new domain, {dual} beats {other}",
                better=dual,
                worse=other,
                source="published",
            )
            for dual in duals
            for other in list(baselines)[1:]
        ),
    )
