"""The specs that turn a study's corpora into training data. Experiments share them by name."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from langcodes import Language

from pbdmt.errors import PbdmtError
from pbdmt.experiments.corpora import Corpora
from pbdmt.study.base import Ref, sides
from pbdmt.study.specs import (
    CleanSpec,
    Dataset,
    Hop,
    JoinedTextSpec,
    OverlapSpec,
    Spec,
    TokensSpec,
    TranslatedCorpusSpec,
    VocabularySpec,
)
from pbdmt.study.table_settings import BilingualTable
from pbdmt.study.tables import Column


@dataclass(frozen=True)
class Bitext:
    """One direction's data, ready to train and test on."""

    direction: str
    vocabulary: Ref
    train: Dataset
    dev: Dataset
    columns: dict[Column, Ref]
    overlap: Ref


def two_languages(direction: str) -> tuple[str, str]:
    pair = sides(direction)
    if pair[0] == pair[1]:
        raise PbdmtError(f"the direction {direction} needs two different languages.")
    return pair


def _cleaning_revision(language: str) -> int:
    """The second changed what is kept of these languages, and so only their models are redone."""
    tag = Language.get(language.partition("_")[0])
    two_bytes_a_letter = {"Latn", "Cyrl", "Arab", "Hebr", "Armn"}
    three_a_syllable = {"Hans", "Hant", "Jpan", "Kore"}
    has_dotless_i = tag.language in ("tr", "az", "crh", "gag")
    usual = tag.maximize().script in two_bytes_a_letter | three_a_syllable
    return 1 if usual and not has_dotless_i else 2


class Specs(Corpora):
    """The specs that experiments have asked for so far."""

    def clean(self, corpora: Sequence[str], languages: Sequence[str]) -> Ref:
        label = corpora[0] + (f"_and_{len(corpora) - 1}_more" if corpora[1:] else "")
        lines = sum(self.size(name, languages) for name in corpora)
        shards = max(1, math.ceil(lines / self.study.cleaning.shard_sentences))
        texts = [self._training_text(name, languages, shards) for name in corpora]
        name, spec = self._cleaning(label, texts, languages)
        spec = spec.model_copy(update={"held_out": self.held_out(spec.languages, corpora)})
        if shards == 1:
            return self.add(name, spec)
        parts = (spec.model_copy(update={"partition": n}) for n in range(shards))
        return self.add(
            name,
            JoinedTextSpec(
                shards=tuple(self.add(f"{name}.shard{part.partition}", part) for part in parts)
            ),
        )

    def _training_text(self, name: str, languages: Sequence[str], shards: int) -> Ref:
        if name not in self.study.corpora or not (made := self.study.corpora[name].translated):
            return self.corpus(name, languages, shards)
        pair = two_languages(made.direction)
        if set(pair) != set(languages) or shards > 1:
            raise PbdmtError(
                f"{name} serves {made.direction} and its reverse, beside unsharded text."
            )
        hop = Hop(model=Ref(made.model), direction=made.direction)
        return self.translated(f"{name}.made", hop, self.clean([made.text], pair[:1]), made.shards)

    def _cleaning(
        self, label: str, texts: Sequence[Ref], languages: Sequence[str]
    ) -> tuple[str, CleanSpec]:
        codes, cleaning = tuple(sorted(languages)), self.study.cleaning
        return f"{label}.{'-'.join(codes)}.clean", CleanSpec(
            corpora=tuple(texts),
            languages=codes,
            held_out=(),
            max_characters=cleaning.max_characters,
            max_ratio=cleaning.max_ratio,
            revision=max(map(_cleaning_revision, codes)),
        )

    def overlap(self, table: str, texts: Iterable[Ref], tests: Mapping[str, Ref]) -> Ref:
        """Sharded text is too large to search for sentences that its cleaning has just removed."""

        def cleared(text: Spec) -> bool:
            shard = self.named[text.shards[0]] if isinstance(text, JoinedTextSpec) else None
            return isinstance(shard, CleanSpec) and all(
                corpus in shard.held_out
                for corpus in tests.values()
                if not set(shard.languages).isdisjoint(getattr(self.named[corpus], "files", ()))
            )

        searched = tuple(text for text in dict.fromkeys(texts) if not cleared(self.named[text]))
        return self.add(f"{table}.overlap", OverlapSpec(texts=searched, test_sets=dict(tests)))

    def translated(
        self, label: str, hop: Hop, text: Ref, shards: int, first: int | None = None
    ) -> Ref:
        """A text's sentences beside a model's translations of them, made in shards and joined."""
        shard = partial(
            TranslatedCorpusSpec,
            hop=hop,
            text=text,
            shards=shards,
            decoding=self.study.decoding,
            first=first,
        )
        parts = [self.shared(f"{label}.shard{n}", shard(shard=n)) for n in range(shards)]
        name, spec = self._cleaning(label, parts, sides(hop.direction))
        return self.shared(name, spec.model_copy(update={"filtered": False}))

    def tokens(
        self,
        text: Ref,
        vocabularies: Mapping[str, Ref],
        *,
        tagged: bool = False,
        first: int | None = None,
    ) -> Ref:
        """A tag is added when a batch is built, and counts towards `cleaning.max_tokens`."""
        joined, by_language = self.named[text], dict(sorted(vocabularies.items()))
        shards = joined.shards if isinstance(joined, JoinedTextSpec) and not first else ()
        spec = TokensSpec(
            text=text,
            vocabularies=by_language,
            max_tokens=self.study.cleaning.max_tokens - tagged,
            first=first,
            shards=tuple(self.tokens(shard, vocabularies, tagged=tagged) for shard in shards),
        )
        # Text may be encoded with the vocabularies of several training sets.
        owners = ".".join(
            dict.fromkeys(v.removesuffix(".vocabulary") for v in by_language.values())
        )
        name = text if owners == text else f"{text}.as.{owners}"
        return self.add(f"{name}.first{first}.tokens" if first else f"{name}.tokens", spec)

    def bitext(self, table: str, settings: BilingualTable) -> Bitext:
        """A joint vocabulary, learnt from the cleaned training pairs alone."""
        pair = two_languages(settings.direction)
        if released := [name for name in settings.train if self.is_released(name)]:
            raise PbdmtError(
                f"{released[0]} is in a release's subwords, so it serves only multilingual tables."
            )
        text, dev = self.clean(settings.train, pair), self.corpus(settings.dev, pair)
        subwords = VocabularySpec(
            texts=(text,), languages=tuple(sorted(pair)), **dict(self.study.vocabulary)
        )
        vocabulary = self.add(f"{text}.vocabulary", subwords)
        tests = {name: self.corpus(name, pair) for name in settings.test}
        joint = dict.fromkeys(pair, vocabulary)
        return Bitext(
            direction=settings.direction,
            vocabulary=vocabulary,
            train=Dataset(tokens=self.tokens(text, joint), languages=pair),
            dev=Dataset(tokens=self.tokens(dev, joint), languages=pair, text=dev),
            columns={Column(name, settings.direction): corpus for name, corpus in tests.items()},
            overlap=self.overlap(table, [text], {settings.dev: dev, **tests}),
        )
