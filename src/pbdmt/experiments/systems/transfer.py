"""Dual transfer (Zhang et al. 2021), and the baselines that its tables share.

A parent translates the high-resource direction A to B, and its child the low-resource P to Q.

1. Train a BERT on A, and one on B.
2. Train new embeddings for P under the frozen body of A's BERT, and likewise for Q under B's.
3. Train the parent from the BERTs of A and B, with their embeddings frozen.
4. Train the child from the parent's body, and the embeddings of P and Q.

P's embeddings suit the same body as A's, so they can take their place in the parent.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from pbdmt.errors import at
from pbdmt.experiments.data.transfer import (
    SOURCE,
    TARGET,
    MonolingualText,
    ParallelText,
    Side,
    TransferData,
    transferred_sides,
)
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.base import base_translator
from pbdmt.study.base import Ref, slug
from pbdmt.study.objectives.language_models import Masking
from pbdmt.study.specs.base import Spec
from pbdmt.study.specs.models import Dataset, ModelSpec, Transfer
from pbdmt.study.tables import Row, row_by_directions

NO_TRANSFER = "no transfer"
BERT2BERT = "BERT2BERT"
DUAL = "dual transfer"

Role = Literal["parent", "child", "orphan"]
"""Which schedule of the `transfer` section a translator has. An orphan has no parent."""


@dataclass(frozen=True)
class Bert:
    model: Ref
    vocabulary: Ref
    label: str

    def as_stack(self, side: Side) -> Transfer:
        """Start a translator's stack and its embeddings. A BERT has no cross-attention to give."""
        parts = [f"{side.stack}.*", side.embeddings]
        if side is TARGET:
            parts.append("!*.cross_attention.*")
        return Transfer(model=self.model, parts=tuple(parts))


class BertPair(NamedTuple):
    """The two BERTs of one side, which have the same body."""

    parent: Bert
    child: Bert


def _all_but(patterns: Iterable[str]) -> tuple[str, ...]:
    return "*", *(f"!{pattern}" for pattern in patterns)


def _tagged_label(text: MonolingualText, tagged: bool) -> str:
    return f"{text.label}-tagged" if tagged else text.label


class TransferSystems:
    def __init__(self, specs: Specs, table: str) -> None:
        self.specs = specs
        self.table = table
        self.data = TransferData(specs, table)
        self.settings = self.data.settings

    def add(self, name: str, spec: Spec) -> Ref:
        """Add a model. Tables share it if they mean the same by its name."""
        return self.specs.add(name, spec, f"{self.table}-{name}")

    def add_row_model(self, system: str, direction: str, model: ModelSpec) -> Ref:
        return self.add(f"{slug(system).strip('-')}-{direction}", model)

    def rows(self, direction: str, models: Mapping[str, ModelSpec]) -> tuple[Row, ...]:
        """Add each system's model of this direction, and return their rows."""
        return tuple(
            row_by_directions(system, {direction: self.add_row_model(system, direction, model)})
            for system, model in models.items()
        )

    def _base_model(
        self, vocabularies: Sequence[Ref], train: Sequence[Dataset], dev: Sequence[Dataset]
    ) -> ModelSpec:
        source, target = vocabularies
        model = base_translator(self.specs.study, source, target, train, dev)
        # Each side has exactly one matrix, so that a language's embeddings can be swapped alone.
        network = model.network.with_changes(share_embeddings=False, tie_output=True)
        with at("transfer.translator"):
            return model.with_changes(network=network).with_changes(self.settings.translator)

    def translator(
        self,
        role: Role,
        pair: ParallelText,
        vocabularies: Sequence[Ref],
        *initialise: Transfer,
        freeze: Iterable[str] = (),
        both_ways: bool = False,
    ) -> ModelSpec:
        """Return a model of this pair. Later parts to `initialise` overwrite earlier ones.

        `vocabularies` are the source's and the target's. A model that translates `both_ways` has
        language tags.
        """
        ways = [pair]
        if both_ways:
            ways.append(pair.reversed)
        train = []
        dev = []
        for way in ways:
            by_language = dict(zip(way.languages, vocabularies, strict=True))
            if way.first != 0:  # without any pairs, the model is only put together from its parts
                train.append(
                    self.data.dataset(way.train, by_language, first=way.first, tagged=both_ways)
                )
            dev_set = self.data.dataset(way.dev, by_language, tagged=both_ways)
            dev.append(dev_set.with_changes(text=way.dev))
        model = self._base_model(vocabularies, train, dev)
        with at(f"transfer.{role}"):
            return model.with_changes(
                getattr(self.settings, role),
                initialise=initialise,
                freeze=tuple(freeze),
                language_tags=both_ways,
            )

    def _masked_lm(self, text: MonolingualText, vocabulary: Ref, tagged: bool) -> ModelSpec:
        """Return a BERT from random weights, with the shape of the translators' encoder."""

        def encoded(texts: Mapping[str, Ref]) -> list[Dataset]:
            return [
                self.data.dataset(sentences, {language: vocabulary}, tagged=tagged)
                for language, sentences in texts.items()
            ]

        model = self._base_model([vocabulary, vocabulary], encoded(text.train), encoded(text.dev))
        model = model.with_changes(
            {
                "network": {"layers": {"decoder": None}, "self_distilling": False},
                "training": {"select": "last", "average": 1, "patience": None},
            },
            objectives={"masking": Masking()},
            language_tags=tagged,
        )
        with at("transfer.bert"):
            return model.with_changes(self.settings.bert)

    def _language_parts(self, stack: str, embeddings: str) -> list[str]:
        """List the parameters that belong to a language. All others are the body."""
        if self.settings.positions:
            return [embeddings, f"{stack}.positions"]
        return [embeddings]

    def bert(self, text: MonolingualText, *, tagged: bool = False) -> Bert:
        """Step 1: add a BERT, with a vocabulary of its own."""
        label = _tagged_label(text, tagged)
        vocabulary = self.data.vocabulary_of_text(replace(text, label=label))
        model = self.add(f"bert-{label}", self._masked_lm(text, vocabulary, tagged))
        return Bert(model, vocabulary, label)

    def child_bert(
        self,
        text: MonolingualText,
        parent: Bert,
        *,
        tagged: bool = False,
        same_vocabulary: bool = False,
    ) -> Bert:
        """Step 2: add a BERT whose embeddings learn to suit the parent's frozen body."""
        label = f"{text.label}-from-{parent.label}"
        if same_vocabulary:
            label += "-same-vocabulary"
            vocabulary = parent.vocabulary
            inherited = "*"
        else:
            labelled = replace(text, label=_tagged_label(text, tagged))
            vocabulary = self.data.vocabulary_of_text(labelled)
            inherited = "encoder.*"
        model = self._masked_lm(text, vocabulary, tagged)
        with at("transfer.child_bert"):
            model = model.with_changes(
                self.settings.child_bert,
                initialise=(Transfer(model=parent.model, parts=(inherited,)),),
                freeze=_all_but(self._language_parts("encoder", "embeddings.shared")),
            )
        return Bert(self.add(f"bert-{label}", model), vocabulary, label)

    def vocabularies_from(self, berts: Mapping[Side, Bert], pair: ParallelText) -> list[Ref]:
        """Give each side its BERT's vocabulary or, if it has no BERT, one learnt from the pairs."""
        return [
            berts[side].vocabulary if side in berts else self.data.vocabulary_of_side(pair, side)
            for side in Side
        ]

    def dual_transfer(
        self, parent: ParallelText, child: ParallelText, *, frozen_encoder: bool = False
    ) -> ModelSpec:
        """Take all four steps, on the sides where the child's language is not the parent's."""
        berts = {}
        for side in transferred_sides(parent, child):
            parent_bert = self.bert(self.data.monolingual(parent, side))
            child_bert = self.child_bert(self.data.monolingual(child, side), parent_bert)
            berts[side] = BertPair(parent_bert, child_bert)
        return self.dual_transfer_from(berts, parent, child, frozen_encoder=frozen_encoder)

    def dual_transfer_from(
        self,
        berts: Mapping[Side, BertPair],
        parent: ParallelText,
        child: ParallelText,
        *,
        frozen_encoder: bool = False,
        both_ways: bool = False,
    ) -> ModelSpec:
        """Take steps 3 and 4, and return the child.

        A side without BERTs starts at random in the parent, and the child inherits all of it.
        """
        parent_berts = {side: pair.parent for side, pair in berts.items()}
        child_berts = {side: pair.child for side, pair in berts.items()}
        swapped_parts = []
        child_embeddings = []
        for side, bert in child_berts.items():
            parts = self._language_parts(side.stack, side.embeddings)
            swapped_parts += parts
            child_embeddings.append(Transfer(model=bert.model, parts=tuple(parts)))

        # Step 3: the parent learns to translate with the embeddings that its BERTs had.
        labels = dict.fromkeys(bert.label for bert in parent_berts.values())
        name = f"parent-{parent.direction}-from-{'-and-'.join(labels)}"
        frozen = list(swapped_parts)
        if frozen_encoder:
            name += "-frozen-encoder"
            frozen.append("encoder.*")
        parent_model = self.translator(
            "parent",
            parent,
            self.vocabularies_from(parent_berts, parent),
            *(bert.as_stack(side) for side, bert in parent_berts.items()),
            freeze=frozen,
            both_ways=both_ways,
        )

        # Step 4: the child's embeddings take their place, and everything is finetuned.
        body = Transfer(model=self.add(name, parent_model), parts=_all_but(swapped_parts))
        vocabularies = self.vocabularies_from(child_berts, parent)
        return self.translator(
            "child", child, vocabularies, body, *child_embeddings, both_ways=both_ways
        )

    def no_transfer(self, child: ParallelText) -> ModelSpec:
        """Return a model that learns from the child's pairs alone."""
        vocabularies = [self.data.vocabulary_of_side(child, side, small=True) for side in Side]
        return self.translator("orphan", child, vocabularies)

    def bert_to_bert(self, child: ParallelText, source: Bert, target: Bert) -> ModelSpec:
        """Return BERT2BERT (Rothe et al. 2020): a BERT starts each stack, with no parent."""
        vocabularies = [source.vocabulary, target.vocabulary]
        return self.translator(
            "orphan", child, vocabularies, source.as_stack(SOURCE), target.as_stack(TARGET)
        )

    def plain_parent(self, pair: ParallelText) -> tuple[Ref, list[Ref]]:
        """Add a parent that learns from its pairs alone. Return it and its two vocabularies."""
        vocabularies = [self.data.vocabulary_of_side(pair, side) for side in Side]
        model = self.translator("parent", pair, vocabularies)
        return self.add(f"parent-{pair.direction}", model), vocabularies
