"""The data of dual and triangular transfer, in which each language has its own vocabulary."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from pbdmt.errors import PbdmtError, unknown
from pbdmt.experiments.data.corpora import first_in_subwords, raw_text, two_languages
from pbdmt.experiments.data.training_text import cleaned_text, overlap_count, token_store
from pbdmt.experiments.named_specs import Specs
from pbdmt.study.base import Ref, reverse, sides
from pbdmt.study.settings.study import Parent
from pbdmt.study.specs.models import Dataset
from pbdmt.study.specs.vocabularies import VocabularySpec
from pbdmt.study.table_settings import Splits
from pbdmt.study.tables import Column


class Side(IntEnum):
    """A side of a direction. It indexes any pair of the source's thing and the target's."""

    SOURCE = 0
    TARGET = 1

    @property
    def stack(self) -> str:
        return "encoder" if self is Side.SOURCE else "decoder"

    @property
    def embeddings(self) -> str:
        return "embeddings.source" if self is Side.SOURCE else "embeddings.target"

    @property
    def opposite(self) -> "Side":
        return Side.TARGET if self is Side.SOURCE else Side.SOURCE


SOURCE, TARGET = Side


@dataclass(frozen=True)
class ParallelText:
    """Cleaned training pairs and their development set, read in one direction."""

    languages: tuple[str, str]
    train: Ref
    dev: Ref
    dev_corpus: str
    """The study's name for the corpus from which `dev` is read."""
    first: int | None = None
    """How many of the training pairs to take, if not all."""
    later_texts: tuple[Ref, ...] = ()
    """Other pairs' texts that this pair's vocabularies must also be able to write."""

    @property
    def direction(self) -> str:
        return "-".join(self.languages)

    @property
    def reversed(self) -> "ParallelText":
        source, target = self.languages
        return replace(self, languages=(target, source))


@dataclass(frozen=True)
class MonolingualText:
    """What a BERT reads: training and development text in each of its languages."""

    label: str
    train: Mapping[str, Ref]
    dev: Mapping[str, Ref]

    def __add__(self, other: "MonolingualText") -> "MonolingualText":
        return MonolingualText(
            label=f"{self.label}-{other.label}",
            train={**self.train, **other.train},
            dev={**self.dev, **other.dev},
        )


def transferred_sides(parent: ParallelText, child: ParallelText) -> list[Side]:
    """List the sides on which the child's language is not the parent's."""
    differing = [side for side in Side if parent.languages[side] != child.languages[side]]
    if not differing:
        raise PbdmtError("parent and child are the same direction. That is dual_transfer_domain.")
    return differing


class TransferData:
    """The corpora of a study's `transfer` section and of one table, and their vocabularies."""

    def __init__(self, specs: Specs, table: str) -> None:
        settings = specs.study.transfer
        if settings is None:
            raise PbdmtError("this table needs parents: add `transfer` to the study.")
        self.specs = specs
        self.settings = settings
        self.table = table

    def parallel(self, direction: str, corpora: Splits | Parent) -> ParallelText:
        languages = two_languages(direction)
        released = first_in_subwords(self.specs.study, corpora.train)
        if released:
            raise PbdmtError(f"{released} is in a release's subwords, which transfer cannot use.")
        return ParallelText(
            languages=languages,
            train=cleaned_text(self.specs, corpora.train, languages),
            dev=raw_text(self.specs, corpora.dev, languages),
            dev_corpus=corpora.dev,
        )

    def parent(self, direction: str) -> ParallelText:
        """Return a high-resource pair, which `transfer.parents` may list either way round."""
        parents = self.settings.parents
        corpora = parents.get(direction) or parents.get(reverse(direction))
        if corpora is None:
            raise unknown("pair under transfer.parents:", direction, parents)
        return self.parallel(direction, corpora)

    def monolingual(self, pair: ParallelText, side: Side) -> MonolingualText:
        """Return the text that `transfer.monolingual` has in the language of this side."""
        language = pair.languages[side]
        if language not in self.settings.monolingual:
            raise PbdmtError(f"transfer.monolingual has no text in {language}.")
        # A parent's language is validated on the same text whichever pair asks, so it has one BERT.
        dev_corpus = pair.dev_corpus
        for direction, parent in sorted(self.settings.parents.items()):
            if language in sides(direction):
                dev_corpus = parent.dev
                break
        corpora = self.settings.monolingual[language]
        return self.monolingual_from(corpora, dev_corpus, language, label=language)

    def monolingual_from(
        self, corpora: Sequence[str], dev_corpus: str, language: str, label: str
    ) -> MonolingualText:
        dev = raw_text(self.specs, dev_corpus, [language])
        train = cleaned_text(self.specs, corpora, [language])
        return MonolingualText(label, train={language: train}, dev={language: dev})

    def vocabulary(
        self,
        label: str,
        texts: Iterable[Ref],
        languages: Iterable[str],
        *,
        small: bool = False,
        balanced: bool = False,
    ) -> Ref:
        """Learn a vocabulary. A `small` one is for a child's few pairs."""
        subwords = self.settings.vocabulary or self.specs.study.vocabulary
        if small and self.settings.small_vocabulary:
            subwords = self.settings.small_vocabulary
        spec = VocabularySpec(
            texts=tuple(texts),
            languages=tuple(sorted(set(languages))),
            balanced=balanced,
            **dict(subwords),
        )
        return self.specs.add(f"{label}.vocabulary", spec, f"{self.table}-{label}.vocabulary")

    def vocabulary_of_side(self, pair: ParallelText, side: Side, *, small: bool = False) -> Ref:
        """Learn a vocabulary from one side of the pairs, for a system without monolingual text."""
        language = pair.languages[side]
        corpus = pair.train.partition(".")[0]
        texts = [pair.train, *pair.later_texts]
        return self.vocabulary(f"{corpus}.{language}", texts, [language], small=small)

    def vocabulary_of_text(self, text: MonolingualText) -> Ref:
        languages = list(text.train)
        is_bilingual = len(languages) > 1
        return self.vocabulary(text.label, text.train.values(), languages, balanced=is_bilingual)

    def dataset(
        self,
        text: Ref,
        vocabularies: Mapping[str, Ref],
        *,
        first: int | None = None,
        tagged: bool = False,
    ) -> Dataset:
        """Encode a text. `vocabularies` is by language, with the source first."""
        tokens = token_store(self.specs, text, vocabularies, first=first, tagged=tagged)
        return Dataset(tokens=tokens, languages=tuple(vocabularies))

    def overlap(self, pairs: Iterable[ParallelText], columns: Mapping[Column, Ref]) -> Ref:
        test_sets = {str(corpus): corpus for corpus in columns.values()}
        return overlap_count(self.specs, self.table, [pair.train for pair in pairs], test_sets)
