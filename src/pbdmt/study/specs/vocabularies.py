"""The jobs that make vocabularies, and that encode text with them."""

from typing import ClassVar, Literal

from pydantic import PositiveInt

from pbdmt.study.base import Language, Ref, Source
from pbdmt.study.specs.base import SENTENCE_TOKENS, Cost, JobKind, Spec

RELEASED_ENTRIES = 64_873
"""The size of mRASP's vocabulary, with a mask and a blank."""


class AnyVocabularySpec(Spec):
    """A spec whose folder is a vocabulary."""

    @property
    def expected_entries(self) -> int:
        raise NotImplementedError


class VocabularySpec(AnyVocabularySpec):
    stage = "learn_vocabulary"
    runs = JobKind(
        rule="learn_vocabulary",
        function="pbdmt.corpus.subwords.vocabulary:learn_vocabulary",
        megabytes=48_000,
    )

    texts: tuple[Ref, ...]
    languages: tuple[Language, ...]
    size: PositiveInt
    algorithm: Literal["bpe", "unigram"]
    sample: PositiveInt | None = None
    """Learn from only so many lines of each text."""
    balanced: bool = False
    """Repeat the smaller texts up to the size of the largest."""

    @property
    def expected_entries(self) -> int:
        return self.size


class ReleasedVocabularySpec(AnyVocabularySpec):
    stage = "import_vocabulary"
    version = 2  # punctuation is normalised before it is tokenized
    runs = JobKind(
        rule="import_vocabulary",
        about="Take over a released dictionary and its BPE codes.",
        function="pbdmt.corpus.sources.release:import_vocabulary",
    )

    dictionary: Source | Ref
    codes: Source | Ref
    languages: tuple[Language, ...]

    @property
    def expected_entries(self) -> int:
        return RELEASED_ENTRIES


class GrownVocabularySpec(AnyVocabularySpec):
    """One of a model's vocabularies, followed by the subwords and tags that a new text needs."""

    stage = "grow_vocabulary"
    runs = JobKind(
        rule="grow_vocabulary",
        about="Add what a new text needs to a model's vocabulary.",
        function="pbdmt.corpus.subwords.growing:grow_vocabulary",
    )

    model: Ref
    side: Literal["source", "target"]
    text: Ref
    languages: tuple[Language, ...]
    new_languages: tuple[Language, ...]
    entries: PositiveInt
    """The most subwords to learn for the new languages."""
    size: PositiveInt
    """About how many entries it ends with."""
    trim: bool = False
    """First drop the pieces that the text does not need."""
    target: Language | None = None
    """The target language, for a model that cuts each side in its own way."""

    @property
    def expected_entries(self) -> int:
        return self.size


class TokensSpec(Spec):
    """A text as subword ids."""

    stage = "encode"
    runs = JobKind(
        rule="encode",
        function="pbdmt.corpus.subwords.token_store:encode",
    )
    joins_shards: ClassVar[JobKind] = JobKind(
        rule="join_tokens",
        about="Join the shards' token stores.",
        function="pbdmt.corpus.subwords.token_store:join_tokens",
    )

    text: Ref
    vocabularies: dict[Language, Ref]
    max_tokens: int
    first: PositiveInt | None = None
    """Take only so many lines."""
    writable_in: Language | None = None
    """Drop the lines whose side in this language has a character that its vocabulary lacks."""
    shards: tuple[Ref, ...] = ()
    """The token stores of the text's shards, if it has any."""

    @property
    def job_kind(self) -> JobKind:
        return self.joins_shards if self.shards else self.runs

    def expected_lines(self) -> float:
        return self.first or self.text.spec.expected_lines()

    def cost(self) -> Cost:
        sentence_bytes = 2 * SENTENCE_TOKENS + 8  # 16-bit ids, and one 64-bit offset
        return Cost(disk_bytes=self.expected_lines() * len(self.vocabularies) * sentence_bytes)
