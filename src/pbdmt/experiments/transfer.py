"""What the tables of dual and triangular transfer are made of: pairs, BERTs, and the four steps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pbdmt.errors import PbdmtError, unknown
from pbdmt.experiments.data import Specs, two_languages
from pbdmt.experiments.multilingual import changed, having
from pbdmt.study.base import Ref, reverse, sides
from pbdmt.study.objectives import CrossEntropy, Masking
from pbdmt.study.specs import Dataset, ModelSpec, Transfer, VocabularySpec
from pbdmt.study.table_settings import Splits
from pbdmt.study.tables import Column

SIDES = SOURCE, TARGET = 0, 1
STACKS, EMBEDDINGS = ("encoder", "decoder"), ("embeddings.source", "embeddings.target")


@dataclass(frozen=True)
class Pair:
    """Cleaned parallel text, read in one direction."""

    languages: tuple[str, str]
    text: Ref
    dev: Ref
    first: int | None = None
    """The pairs to take, if not all."""

    @property
    def direction(self) -> str:
        return "-".join(self.languages)

    @property
    def reversed(self) -> "Pair":
        return replace(self, languages=(self.languages[1], self.languages[0]))


@dataclass(frozen=True)
class Monolingual:
    """What a BERT reads: for each of its languages a text, and a corpus to validate on."""

    label: str
    texts: Mapping[str, tuple[Ref, Ref]]

    def __add__(self, other: "Monolingual") -> "Monolingual":
        return Monolingual(f"{self.label}-{other.label}", {**self.texts, **other.texts})


@dataclass(frozen=True)
class Bert:
    model: Ref
    vocabulary: Ref
    label: str

    def stack(self, side: int) -> Transfer:
        """A whole stack with its embeddings. A decoder's attention to the source stays random."""
        excluded = ["!*.cross_attention.*"] if side == TARGET else []
        return Transfer(model=self.model, parts=(f"{STACKS[side]}.*", EMBEDDINGS[side], *excluded))


class Transfers:
    def __init__(self, specs: Specs, table: str) -> None:
        if (settings := specs.study.transfer) is None:
            raise PbdmtError("this table needs parents: add `transfer` to the study.")
        self.specs, self.settings, self.table = specs, settings, table

    def add(self, name: str, spec: Any) -> Ref:
        """Tables share a model if they mean the same by its name. If not, each has its own."""
        taken = self.specs.named.get(name, spec) != spec
        return self.specs.add(f"{self.table}-{name}" if taken else name, spec)

    def pair(self, direction: str, train: Sequence[str], dev: str) -> Pair:
        languages = two_languages(direction)
        if released := [name for name in train if self.specs.is_released(name)]:
            raise PbdmtError(
                f"{released[0]} is in a release's subwords, which transfer cannot use."
            )
        return Pair(
            languages, self.specs.clean(train, languages), self.specs.corpus(dev, languages)
        )

    def child(self, direction: str, splits: Splits) -> tuple[Pair, dict[Column, Ref]]:
        pair = self.pair(direction, splits.train, splits.dev)
        return pair, {
            Column(n, direction): self.specs.corpus(n, pair.languages) for n in splits.test
        }

    def parent(self, direction: str) -> Pair:
        parents = self.settings.parents
        if (corpora := parents.get(direction) or parents.get(reverse(direction))) is None:
            raise unknown("pair under transfer.parents:", direction, parents)
        return self.pair(direction, corpora.train, corpora.dev)

    def monolingual(
        self, pair: Pair, side: int, corpora: Sequence[str] = (), label: str = ""
    ) -> Monolingual:
        code = pair.languages[side]
        if not (corpora := corpora or self.settings.monolingual.get(code, ())):
            raise PbdmtError(f"transfer.monolingual has no text in {code}.")
        # A language's BERT is validated on the same text, whichever pair asks for it.
        known = (
            p.dev
            for d, p in sorted(self.settings.parents.items())
            if code in sides(d) and not label
        )
        dev = self.specs.corpus(next(known, pair.dev.rpartition(".")[0]), [code])
        return Monolingual(label or code, {code: (self.specs.clean(corpora, [code]), dev)})

    def vocabulary(
        self,
        label: str,
        texts: Iterable[Ref],
        languages: Iterable[str],
        *,
        small: bool = False,
        balanced: bool = False,
    ) -> Ref:
        settings = self.settings.vocabulary or self.specs.study.vocabulary
        settings = (small and self.settings.small_vocabulary) or settings
        spec = VocabularySpec(
            texts=tuple(texts),
            languages=tuple(sorted(set(languages))),
            balanced=balanced,
            **dict(settings),
        )
        return self.add(f"{label}.vocabulary", spec)

    def of_side(self, pair: Pair, side: int, *, small: bool = False) -> Ref:
        """A vocabulary from one side of the pairs, for systems without monolingual text."""
        code = pair.languages[side]
        return self.vocabulary(
            f"{pair.text.partition('.')[0]}.{code}", [pair.text], [code], small=small
        )

    def of_text(self, text: Monolingual) -> Ref:
        texts = [train for train, _ in text.texts.values()]
        return self.vocabulary(text.label, texts, text.texts, balanced=len(texts) > 1)

    def dataset(
        self,
        text: Ref,
        vocabularies: Mapping[str, Ref],
        first: int | None = None,
        tagged: bool = False,
    ) -> Dataset:
        tokens = self.specs.tokens(text, vocabularies, first=first, tagged=tagged)
        return Dataset(tokens=tokens, languages=tuple(vocabularies))

    def _base(
        self, vocabularies: Sequence[Ref], data: Sequence[Dataset], dev: Sequence[Dataset]
    ) -> ModelSpec:
        settings = self.specs.study.translator
        model = ModelSpec(
            network=settings.network.with_changes({"share_embeddings": False, "tie_output": True}),
            vocabularies={"source": vocabularies[SOURCE], "target": vocabularies[TARGET]},
            data=tuple(data),
            dev=tuple(dev),
            objectives={"translation": CrossEntropy(label_smoothing=settings.label_smoothing)},
            training=settings.training,
        )
        return changed(model, self.settings.translator, "transfer.translator")

    def translator(
        self,
        role: str,
        pair: Pair,
        vocabularies: Sequence[Ref],
        *parts: Transfer,
        freeze: Iterable[str] = (),
        both_ways: bool = False,
    ) -> ModelSpec:
        """`role` is `parent`, `child` or `orphan`. Later `parts` overwrite earlier ones."""
        ways = [
            dict(zip(p.languages, vocabularies, strict=True))
            for p in (pair, pair.reversed)[: 1 + both_ways]
        ]
        data = [
            self.dataset(pair.text, way, pair.first, both_ways) for way in ways if pair.first != 0
        ]
        dev = [
            self.dataset(pair.dev, way, None, both_ways).with_changes({"text": pair.dev})
            for way in ways
        ]
        model = changed(
            self._base(vocabularies, data, dev), getattr(self.settings, role), f"transfer.{role}"
        )
        return having(model, initialise=parts, freeze=tuple(freeze), language_tags=both_ways)

    def _bert(self, text: Monolingual, vocabulary: Ref, tagged: bool) -> ModelSpec:
        data, dev = (
            [
                self.dataset(texts[part], {code: vocabulary}, None, tagged)
                for code, texts in text.texts.items()
            ]
            for part in (0, 1)
        )
        shape = {"layers": {"decoder": None}, "self_distilling": False}
        model = self._base([vocabulary] * 2, data, dev).with_changes(
            {"network": shape, "training": {"select": "last", "average": 1}}
        )
        model = having(model, objectives={"masking": Masking()}, language_tags=tagged)
        return changed(model, self.settings.bert, "transfer.bert")

    def bert(self, text: Monolingual, tagged: bool = False) -> Bert:
        """Step 1."""
        label = text.label + "-tagged" * tagged
        vocabulary = self.of_text(replace(text, label=label))
        return Bert(
            self.add(f"bert-{label}", self._bert(text, vocabulary, tagged)), vocabulary, label
        )

    def own_parts(self, stack: str, embeddings: str) -> list[str]:
        """What belongs to a language, not to a body."""
        return [embeddings, *[f"{stack}.positions"] * self.settings.positions]

    def child_bert(
        self,
        text: Monolingual,
        parent: Bert,
        *,
        tagged: bool = False,
        same_vocabulary: bool = False,
    ) -> Bert:
        """Step 2: new embeddings learn to suit the parent's frozen body."""
        vocabulary = (
            parent.vocabulary
            if same_vocabulary
            else self.of_text(replace(text, label=text.label + "-tagged" * tagged))
        )
        model = changed(
            self._bert(text, vocabulary, tagged), self.settings.child_bert, "transfer.child_bert"
        )
        body = Transfer(model=parent.model, parts=("*",) if same_vocabulary else ("encoder.*",))
        frozen = ("*", *(f"!{name}" for name in self.own_parts("encoder", "embeddings.shared")))
        label = f"{text.label}-from-{parent.label}" + "-same-vocabulary" * same_vocabulary
        return Bert(
            self.add(f"bert-{label}", having(model, initialise=(body,), freeze=frozen)),
            vocabulary,
            label,
        )

    def dual(
        self,
        parent: Pair,
        child: Pair,
        berts: Mapping[int, tuple[Bert, Bert]] | None = None,
        *,
        frozen_encoder: bool = False,
        both_ways: bool = False,
    ) -> ModelSpec:
        """Steps 3 and 4. `berts` has the parent's and the child's, for each transferred side.

        By default those are the sides whose languages differ. Another side starts random, and
        keeps the parent's vocabulary.
        """
        if berts is None:
            berts = {}
            for side in differing(parent, child):
                theirs = self.bert(self.monolingual(parent, side))
                berts[side] = theirs, self.child_bert(self.monolingual(child, side), theirs)
        old, new = (
            [
                berts[side][n].vocabulary if side in berts else self.of_side(parent, side)
                for side in SIDES
            ]
            for n in (0, 1)
        )
        own = {side: self.own_parts(STACKS[side], EMBEDDINGS[side]) for side in berts}
        fixed = [name for names in own.values() for name in names]
        stacks = [theirs.stack(side) for side, (theirs, _) in berts.items()]
        frozen = fixed + ["encoder.*"] * frozen_encoder
        labels = dict.fromkeys(theirs.label for theirs, _ in berts.values())
        name = f"parent-{parent.direction}-from-{'-and-'.join(labels)}"
        third = self.add(
            name + "-frozen-encoder" * frozen_encoder,
            self.translator("parent", parent, old, *stacks, freeze=frozen, both_ways=both_ways),
        )
        body = Transfer(model=third, parts=("*", *(f"!{name}" for name in fixed)))
        embeddings = [
            Transfer(model=berts[side][1].model, parts=tuple(own[side])) for side in berts
        ]
        return self.translator("child", child, new, body, *embeddings, both_ways=both_ways)

    def no_transfer(self, child: Pair) -> ModelSpec:
        return self.translator(
            "orphan", child, [self.of_side(child, side, small=True) for side in SIDES]
        )

    def bert_to_bert(self, child: Pair, berts: Sequence[Bert]) -> ModelSpec:
        stacks = (bert.stack(side) for side, bert in enumerate(berts))
        return self.translator("orphan", child, [bert.vocabulary for bert in berts], *stacks)

    def overlap(self, pairs: Iterable[Pair], columns: Mapping[Column, Ref]) -> Ref:
        return self.specs.overlap(
            self.table, [p.text for p in pairs], {str(c): c for c in columns.values()}
        )


def differing(parent: Pair, child: Pair) -> list[int]:
    if not (found := [s for s in SIDES if parent.languages[s] != child.languages[s]]):
        raise PbdmtError("parent and child are the same direction. That is dual_transfer_domain.")
    return found
