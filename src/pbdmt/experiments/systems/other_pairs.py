"""The ways to learn a direction with the help of other pairs' text."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pbdmt.errors import PbdmtError, at
from pbdmt.experiments.data.corpora import raw_text, stated_lines, two_languages
from pbdmt.experiments.data.training_text import cleaned_text, token_store
from pbdmt.experiments.named_specs import Specs
from pbdmt.experiments.systems.base import base_translator, with_language_tags
from pbdmt.experiments.systems.transfer import TransferSystems
from pbdmt.study.base import Ref, reverse, sides
from pbdmt.study.model_settings import Sampling
from pbdmt.study.settings.methods import MethodsTask
from pbdmt.study.settings.study import Parent, TransferSettings
from pbdmt.study.specs.models import Dataset, ModelSpec, Transfer
from pbdmt.study.specs.translations import Hop
from pbdmt.study.specs.vocabularies import VocabularySpec

EVEN_SAMPLING = Sampling(temperature=5)
"""A text with ten times the lines is drawn only 1.6 times as often."""


def _turned_towards(pair: str, direction: str) -> str:
    """Turn a pair round if that gives it the direction's source, or its target."""
    source, target = sides(direction)
    first, second = two_languages(pair)
    if {first, second} == {source, target}:
        raise PbdmtError(f"more has {pair}, which is this pair. List its corpora under train.")
    return reverse(pair) if second == source or first == target else pair


@dataclass(frozen=True)
class OtherPairs:
    specs: Specs
    task: MethodsTask
    direction: str
    table: str

    @cached_property
    def pairs(self) -> dict[str, Parent]:
        """Every pair, the direction's own too. Sorted, so that directions can share a parent."""
        pairs = {
            _turned_towards(pair, self.direction): text for pair, text in self.task.more.items()
        }
        if len(pairs) < len(self.task.more):
            raise PbdmtError("more has a pair in both directions. List its corpora under one.")
        pairs[self.direction] = Parent(train=self.task.train, dev=self.task.dev)
        return dict(sorted(pairs.items()))

    @cached_property
    def texts(self) -> dict[str, Ref]:
        return {
            pair: cleaned_text(self.specs, corpora.train, sides(pair))
            for pair, corpora in self.pairs.items()
        }

    @cached_property
    def _vocabulary(self) -> Ref:
        languages = {language for pair in self.pairs for language in sides(pair)}
        subwords = self.task.multilingual_vocabulary or self.specs.study.vocabulary
        spec = VocabularySpec(
            texts=tuple(self.texts.values()),
            languages=tuple(sorted(languages)),
            balanced=True,
            **dict(subwords),
        )
        return self.specs.add(f"all-pairs-{self.direction}.vocabulary", spec, shared=True)

    def _dataset(self, text: Ref, pair: str) -> Dataset:
        tokens = token_store(self.specs, text, dict.fromkeys(sides(pair), self._vocabulary))
        return Dataset(tokens=tokens, languages=sides(pair))

    def _translator_of(self, pairs: Mapping[str, Parent]) -> ModelSpec:
        train = [self._dataset(self.texts[pair], pair) for pair in pairs]
        dev = []
        for pair, corpora in pairs.items():
            text = raw_text(self.specs, corpora.dev, sides(pair))
            dev.append(self._dataset(text, pair).with_changes(text=text))
        model = base_translator(self.specs.study, self._vocabulary, self._vocabulary, train, dev)
        return with_language_tags(model)

    @cached_property
    def multilingual_parent(self) -> Ref:
        model = self._translator_of(self.pairs).with_changes(sampling=EVEN_SAMPLING)
        with at("multilingual"):
            model = model.with_changes(self.task.multilingual)
        return self.specs.add(f"all-pairs-{self.direction}", model, shared=True)

    def multilingual_child(self) -> ModelSpec:
        """Return the parent of all pairs, finetuned on the direction."""
        model = self._translator_of({self.direction: self.pairs[self.direction]})
        with at("multilingual"):
            model = model.with_changes({"network": self.task.multilingual.network})
        with at("child"):
            start = Transfer(model=self.multilingual_parent)
            return model.with_changes(self.task.child, initialise=(start,))

    def pivot_chain(self) -> tuple[Hop, Hop] | None:
        """Return the parent's way through a third language, if the pairs have one."""
        source, target = sides(self.direction)
        for pair in self.pairs:
            first, pivot = sides(pair)
            onward = f"{pivot}-{target}"
            if first == source and onward in self.pairs:
                parent = self.multilingual_parent
                return Hop(model=parent, direction=pair), Hop(model=parent, direction=onward)
        return None

    def _transfer_parent(self) -> str:
        """Choose the largest other pair among those that share a side, if any does."""

        def merit(pair: str) -> tuple[bool, int]:
            shares_a_side = not set(sides(pair)).isdisjoint(sides(self.direction))
            corpora = self.pairs[pair].train
            lines = sum(stated_lines(self.specs.study, name, sides(pair)) for name in corpora)
            return shares_a_side, lines

        return max((pair for pair in self.pairs if pair != self.direction), key=merit)

    def dual_transfer(self) -> ModelSpec:
        """Return dual transfer's child. A BERT reads its side of a pair, and any further text."""
        parent = self._transfer_parent()
        monolingual = {}
        for pair in (parent, self.direction):
            for language in sides(pair):
                further = self.task.monolingual.get(language, ())
                monolingual[language] = (*self.pairs[pair].train, *further)
        settings = TransferSettings(
            parents={parent: self.pairs[parent]},
            monolingual=monolingual,
            parent=self.task.transfer_parent,
            child=self.task.child,
        )
        specs = self.specs.under(self.specs.study.with_changes(transfer=settings))
        systems = TransferSystems(specs, table=f"{self.table}-{self.direction}")
        child = systems.data.parallel(self.direction, self.task)
        # The child keeps a shared side's vocabulary, and may have characters that the parent lacks.
        parent_text = replace(systems.data.parent(parent), later_texts=(child.train,))
        return systems.dual_transfer(parent_text, child)
