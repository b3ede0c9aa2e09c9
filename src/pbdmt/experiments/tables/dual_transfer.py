"""The talk's first table: dual transfer (Zhang et al. 2021) against eight other ways.

no transfer      the child's pairs alone
Zoph et al.      a parent translator, whose embeddings go to unrelated new words
Kim et al.       a parent translator, with the new words mapped into its embeddings' space
BERT2RND         a BERT starts the encoder, and the decoder is random
BERT2BERT        a BERT starts each stack
Kocmi & Bojar    a parent translator whose vocabulary has the child's words from the start
BBERT2BBERT      one bilingual BERT starts both stacks
BBERT transfer   a parent translator, started from a BERT of its own and the child's language
dual transfer    a parent BERT and a parent translator, neither of which need know of the child
"""

from pbdmt.experiments.data.corpora import columns_of
from pbdmt.experiments.data.transfer import SOURCE, TARGET, ParallelText, Side, transferred_sides
from pbdmt.experiments.declaration import TableDeclaration
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.transfer import (
    BERT2BERT,
    DUAL,
    NO_TRANSFER,
    Bert,
    BertPair,
    TransferSystems,
)
from pbdmt.study.base import Ref
from pbdmt.study.specs.models import ModelSpec, Transfer
from pbdmt.study.specs.outside_models import MappedEmbeddingSpec
from pbdmt.study.table_settings import TransferTable
from pbdmt.study.tables import Claim, Table


class DualTransferTable(TransferTable):
    """Dual transfer beside its baselines."""

    bidirectional: bool = False
    """Add a row whose parent and child each translate both ways."""


def _zoph(systems: TransferSystems, parent: ParallelText, child: ParallelText) -> ModelSpec:
    """New words take whichever rows the parent has. A shared target's embeddings stay fixed."""
    parent_model, vocabularies = systems.plain_parent(parent)
    new_sides = transferred_sides(parent, child)
    for side in new_sides:
        vocabularies[side] = systems.data.vocabulary_of_side(child, side, small=True)
    frozen = [] if TARGET in new_sides else [TARGET.embeddings]
    start = Transfer(model=parent_model, rows="rank")
    return systems.translator("child", child, vocabularies, start, freeze=frozen)


def _kim(systems: TransferSystems, parent: ParallelText, child: ParallelText) -> ModelSpec:
    """New words get skip-gram vectors, which are mapped into the parent's embeddings."""
    data = systems.data
    parent_model, vocabularies = systems.plain_parent(parent)
    for side in transferred_sides(parent, child):
        language = child.languages[side]
        text = data.monolingual(child, side)
        vocabularies[side] = data.vocabulary_of_text(text)
        mapped = MappedEmbeddingSpec(
            model=parent_model,
            side="source" if side is SOURCE else "target",
            vocabulary=vocabularies[side],
            text=data.dataset(text.train[language], {language: vocabularies[side]}),
            steps=systems.settings.mapping_steps,
        )
        parent_model = systems.add(f"{parent_model}-with-{language}", mapped)
    return systems.translator("child", child, vocabularies, Transfer(model=parent_model))


def _bert_to_random(systems: TransferSystems, child: ParallelText, bert: Bert) -> ModelSpec:
    vocabularies = [bert.vocabulary, systems.data.vocabulary_of_side(child, TARGET, small=True)]
    return systems.translator("orphan", child, vocabularies, bert.as_stack(SOURCE))


def _kocmi_bojar(systems: TransferSystems, parent: ParallelText, child: ParallelText) -> ModelSpec:
    """One vocabulary covers both pairs, so only the corpus changes from parent to child."""
    label = f"{parent.direction}-with-{child.direction}-words"
    joint = systems.data.vocabulary(
        label, [parent.train, child.train], parent.languages + child.languages, balanced=True
    )
    parent_model = systems.add(
        f"parent-{label}", systems.translator("parent", parent, [joint, joint])
    )
    return systems.translator("child", child, [joint, joint], Transfer(model=parent_model))


def _bbert_transfer(
    systems: TransferSystems, parent: ParallelText, child: ParallelText
) -> ModelSpec:
    """A bilingual BERT of the parent's and the child's language starts the parent's stack."""
    data = systems.data
    berts = {
        side: systems.bert(data.monolingual(parent, side) + data.monolingual(child, side))
        for side in transferred_sides(parent, child)
    }
    vocabularies = systems.vocabularies_from(berts, parent)
    stacks = [bert.as_stack(side) for side, bert in berts.items()]
    labels = "-and-".join(bert.label for bert in berts.values())
    parent_model = systems.add(
        f"parent-{parent.direction}-from-{labels}",
        systems.translator("parent", parent, vocabularies, *stacks),
    )
    return systems.translator("child", child, vocabularies, Transfer(model=parent_model))


def _bidirectional(
    systems: TransferSystems, parent: ParallelText, child: ParallelText
) -> ModelSpec:
    """Each BERT reads both languages of its pair, and serves both stacks."""
    data = systems.data
    parent_text = data.monolingual(parent, SOURCE) + data.monolingual(parent, TARGET)
    child_text = data.monolingual(child, SOURCE) + data.monolingual(child, TARGET)
    parent_bert = systems.bert(parent_text, tagged=True)
    berts = BertPair(parent_bert, systems.child_bert(child_text, parent_bert, tagged=True))
    return systems.dual_transfer_from({SOURCE: berts, TARGET: berts}, parent, child, both_ways=True)


def _baselines(
    systems: TransferSystems, parent: ParallelText, child: ParallelText
) -> dict[str, ModelSpec]:
    source_text = systems.data.monolingual(child, SOURCE)
    target_text = systems.data.monolingual(child, TARGET)
    source_bert = systems.bert(source_text)
    target_bert = systems.bert(target_text)
    bilingual_bert = systems.bert(source_text + target_text)
    return {
        NO_TRANSFER: systems.no_transfer(child),
        "Zoph et al.": _zoph(systems, parent, child),
        "Kim et al.": _kim(systems, parent, child),
        "BERT2RND": _bert_to_random(systems, child, source_bert),
        BERT2BERT: systems.bert_to_bert(child, source_bert, target_bert),
        "Kocmi & Bojar": _kocmi_bojar(systems, parent, child),
        "BBERT2BBERT": systems.bert_to_bert(child, bilingual_bert, bilingual_bert),
        "BBERT transfer": _bbert_transfer(systems, parent, child),
    }


def _kinds_of_data(
    systems: TransferSystems, parent: ParallelText, child: ParallelText
) -> dict[str, tuple[Ref, ...]]:
    """Return the columns of the talk's grid of which system uses which data."""
    child_texts: list[Ref] = []
    for side in Side:
        child_texts += systems.data.monolingual(child, side).train.values()
    parent_texts: list[Ref] = []
    for side in transferred_sides(parent, child):
        parent_texts += systems.data.monolingual(parent, side).train.values()
    return {
        "high-resource monolingual": tuple(
            text for text in parent_texts if text not in child_texts
        ),
        "high-resource parallel": (parent.train,),
        "low-resource monolingual": tuple(child_texts),
        "low-resource parallel": (child.train,),
    }


def build(specs: Specs, settings: DualTransferTable, name: str) -> Table:
    systems = TransferSystems(specs, name)
    parent = systems.data.parent(settings.parent)
    child = systems.data.parallel(settings.direction, settings)
    columns = columns_of(specs, {settings.direction: settings.test})
    baselines = _baselines(systems, parent, child)
    models = baselines | {DUAL: systems.dual_transfer(parent, child)}
    if settings.bidirectional:
        models[f"{DUAL}, bidirectional"] = _bidirectional(systems, parent, child)
    return Table(
        name=name,
        title="Dual transfer",
        caption=f"The parent is {parent.direction}.",
        columns=columns,
        overlap=systems.data.overlap([parent, child], columns),
        rows=systems.rows(child.direction, models),
        claims=tuple(
            Claim(text=f"Dual transfer beats {rival}", better=DUAL, worse=rival, source="published")
            for rival in baselines
        ),
        kinds_of_data=_kinds_of_data(systems, parent, child),
    )


TABLE = TableDeclaration(
    summary="From the talk: dual transfer against eight baselines.",
    settings=DualTransferTable,
    build=build,
    place=80,
)
