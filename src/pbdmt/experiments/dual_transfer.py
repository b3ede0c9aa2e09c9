"""The talk's first table: dual transfer (Zhang et al. 2021) against eight other ways."""

from collections.abc import Mapping

from pbdmt.experiments.data import Specs
from pbdmt.experiments.multilingual import separate_row
from pbdmt.experiments.transfer import EMBEDDINGS, SIDES, SOURCE, TARGET, Pair, Transfers, differing
from pbdmt.study.base import Ref, slug
from pbdmt.study.specs import MappedEmbeddingSpec, ModelSpec, Transfer
from pbdmt.study.table_settings import DualTransferTable
from pbdmt.study.tables import Claim, Row, Table

DUAL, NONE, BERT2BERT = "dual transfer", "no transfer", "BERT2BERT"


def rows_of(t: Transfers, direction: str, models: Mapping[str, ModelSpec]) -> tuple[Row, ...]:
    return tuple(
        separate_row(system, {direction: t.add(f"{slug(system).strip('-')}-{direction}", model)})
        for system, model in models.items()
    )


def plain_parent(t: Transfers, parent: Pair) -> tuple[Ref, list[Ref]]:
    """From random weights and its pairs alone. Also its two vocabularies."""
    vocabularies = [t.of_side(parent, side) for side in SIDES]
    return t.add(
        f"parent-{parent.direction}", t.translator("parent", parent, vocabularies)
    ), vocabularies


def zoph(t: Transfers, parent: Pair, child: Pair) -> ModelSpec:
    """New words take whichever rows the parent has. A shared target's embeddings stay fixed."""
    model, vocabularies = plain_parent(t, parent)
    for side in (new := differing(parent, child)):
        vocabularies[side] = t.of_side(child, side, small=True)
    frozen = [] if TARGET in new else [EMBEDDINGS[TARGET]]
    return t.translator(
        "child", child, vocabularies, Transfer(model=model, rows="rank"), freeze=frozen
    )


def kim(t: Transfers, parent: Pair, child: Pair) -> ModelSpec:
    """New words get skip-gram vectors, mapped into the parent's embeddings."""
    model, vocabularies = plain_parent(t, parent)
    for side in differing(parent, child):
        text, code = t.monolingual(child, side), child.languages[side]
        vocabularies[side] = t.of_text(text)
        mapped = MappedEmbeddingSpec(
            model=model,
            side="source" if side == SOURCE else "target",
            vocabulary=vocabularies[side],
            text=t.dataset(text.texts[code][0], {code: vocabularies[side]}),
            steps=t.settings.mapping_steps,
        )
        model = t.add(f"{model}-with-{code}", mapped)
    return t.translator("child", child, vocabularies, Transfer(model=model))


def _swap(
    t: Transfers, label: str, parent: Pair, child: Pair, vocabularies: list[Ref], *parts: Transfer
) -> ModelSpec:
    """The vocabularies have the child's words from the start, so only the corpus changes."""
    model = t.add(
        f"parent-{parent.direction}-{label}", t.translator("parent", parent, vocabularies, *parts)
    )
    return t.translator("child", child, vocabularies, Transfer(model=model))


def kocmi_bojar(t: Transfers, parent: Pair, child: Pair) -> ModelSpec:
    label, languages = f"with-{child.direction}-words", parent.languages + child.languages
    joint = t.vocabulary(
        f"{parent.direction}-{label}", [parent.text, child.text], languages, balanced=True
    )
    return _swap(t, label, parent, child, [joint, joint])


def bbert_transfer(t: Transfers, parent: Pair, child: Pair) -> ModelSpec:
    """One bilingual BERT of the parent's and the child's language starts the parent's stack."""
    berts = {
        s: t.bert(t.monolingual(parent, s) + t.monolingual(child, s))
        for s in differing(parent, child)
    }
    vocabularies = [berts[s].vocabulary if s in berts else t.of_side(parent, s) for s in SIDES]
    label = "from-" + "-and-".join(bert.label for bert in berts.values())
    return _swap(
        t, label, parent, child, vocabularies, *(bert.stack(s) for s, bert in berts.items())
    )


def bidirectional(t: Transfers, parent: Pair, child: Pair) -> ModelSpec:
    """Each BERT reads both languages of its pair, and serves both stacks."""
    theirs, own = (
        t.monolingual(pair, SOURCE) + t.monolingual(pair, TARGET) for pair in (parent, child)
    )
    first = t.bert(theirs, tagged=True)
    berts = dict.fromkeys(SIDES, (first, t.child_bert(own, first, tagged=True)))
    return t.dual(parent, child, berts, both_ways=True)


def dual_transfer(specs: Specs, settings: DualTransferTable) -> Table:
    t = Transfers(specs, "dual_transfer")
    parent, (child, columns) = t.parent(settings.parent), t.child(settings.direction, settings)
    texts = [t.monolingual(child, side) for side in SIDES]
    berts, bilingual = [t.bert(text) for text in texts], t.bert(texts[SOURCE] + texts[TARGET])
    random_decoder = [berts[SOURCE].vocabulary, t.of_side(child, TARGET, small=True)]
    baselines = {
        NONE: t.no_transfer(child),
        "Zoph et al.": zoph(t, parent, child),
        "Kim et al.": kim(t, parent, child),
        "BERT2RND": t.translator("orphan", child, random_decoder, berts[SOURCE].stack(SOURCE)),
        BERT2BERT: t.bert_to_bert(child, berts),
        "Kocmi & Bojar": kocmi_bojar(t, parent, child),
        "BBERT2BBERT": t.bert_to_bert(child, [bilingual, bilingual]),
        "BBERT transfer": bbert_transfer(t, parent, child),
    }
    models = baselines | {DUAL: t.dual(parent, child)}
    if settings.bidirectional:
        models[f"{DUAL}, bidirectional"] = bidirectional(t, parent, child)
    own = tuple(train for text in texts for train, _ in text.texts.values())
    theirs = [
        train
        for s in differing(parent, child)
        for train, _ in t.monolingual(parent, s).texts.values()
    ]
    return Table(
        name="dual_transfer",
        title="Dual transfer",
        caption=f"The parent is {parent.direction}.",
        columns=columns,
        overlap=t.overlap([parent, child], columns),
        rows=rows_of(t, child.direction, models),
        claims=tuple(
            Claim(text=f"Dual transfer beats {b}", better=DUAL, worse=b, source="published")
            for b in baselines
        ),
        kinds_of_data={
            "high-resource monolingual": tuple(text for text in theirs if text not in own),
            "high-resource parallel": (parent.text,),
            "low-resource monolingual": own,
            "low-resource parallel": (child.text,),
        },
    )
