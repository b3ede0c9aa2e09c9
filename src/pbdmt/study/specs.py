"""Specs: everything that determines a costly output. Each spec is one job and one store folder.

Specs name one another through `Ref`s, and those references are the DAG.
"""

from typing import ClassVar, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from pbdmt.study.base import Direction, Language, Name, Ref, Settings, Source, Versioned
from pbdmt.study.noises import Noise
from pbdmt.study.objectives import Objective
from pbdmt.study.reading import Hints
from pbdmt.study.recipes import Decoding, Network, Sampling, Substitution, TeacherCache, Training


class Spec(Versioned):
    stage: ClassVar[str]
    """The kind of output."""

    @property
    def rule(self) -> str:
        return self.stage


class _ByToolkit(Spec):
    toolkit: Literal["pbdmt", "fairseq"] = "pbdmt"

    @property
    def rule(self) -> str:
        return self.stage if self.toolkit == "pbdmt" else f"{self.toolkit}_{self.stage}"


class DownloadSpec(Spec):
    stage = "download"
    source: Source
    md5: str | None = None
    manual: str | None = None
    listing: bool = False
    """The source is a script that lists the files to fetch."""


class Generated(Settings):
    """Text from the demo grammar."""

    lines: PositiveInt
    """Sentences in each language."""
    seed: NonNegativeInt
    """Corpora with different seeds are independent samples."""
    domain: Literal["village", "harbour"] = "village"
    """The domains share grammar and common words, and differ in most nouns."""


class Binarised(Settings):
    """One side of a corpus in fairseq's format."""

    data: Source
    index: Source
    dictionary: Source


class Extract(Settings):
    """Text that must be taken out of an archive, a table or markup."""

    file: Source | Ref
    member: str | None = None
    format: Literal["text", "tsv", "tmx", "sgml", "ted"] = "text"
    column: int | None = None


class ReleaseSpec(Spec):
    """A binarised multilingual release, sorted into a folder for each pair or language."""

    stage = "split_release"
    files: Ref
    dictionary: Source | Ref
    monolingual: bool


class Released(Settings):
    releases: tuple[Ref, ...]
    folder: str


class Saved(Settings):
    """Files whose layout is found out as they are read."""

    unkeyed = ("names",)
    files: tuple[Source | Ref, ...]
    names: tuple[str, ...]
    """Without their folders. They may say which language is which."""
    backwards: tuple[int, ...] = ()
    """What they do say of that, which is all of them that counts towards the key."""
    languages: tuple[Language, ...]
    hints: Hints


AnyText = Source | Binarised | Ref | Generated | Extract | Released | Saved


class CorpusSpec(Spec):
    """Line-aligned text, exactly as it was published: one plain file for each language."""

    stage = "read_corpus"
    unkeyed = ("trusted", "evaluated")  # they only decide what is refused
    files: dict[Language, AnyText]
    lines: tuple[PositiveInt, ...] | None = None
    """The first and the last line to keep, and perhaps a step."""
    partitions: PositiveInt = 1
    """With several, a folder for each. Equal lines share one, so each is cleaned alone."""
    trusted: bool = False
    evaluated: bool = False


class CleanSpec(Spec):
    stage = "clean"
    corpora: tuple[Ref, ...]
    languages: tuple[Language, ...]
    held_out: tuple[Ref, ...]
    max_characters: int
    max_ratio: float
    filtered: bool = True
    """If not, the corpora are only joined, without repeats."""
    partition: int | None = None
    revision: int = 1
    """The version for these languages. 2 measures lengths in letters, and folds more capitals."""


class JoinedTextSpec(Spec):
    """Cleaned shards, linked into one text."""

    stage = "clean"
    shards: tuple[Ref, ...]

    @property
    def rule(self) -> str:
        return "join_text"


class OverlapSpec(Spec):
    """How many lines of each test set are still in the training text."""

    stage = "measure_overlap"
    texts: tuple[Ref, ...]
    test_sets: dict[Name, Ref]


class VocabularySpec(Spec):
    stage = "learn_vocabulary"
    texts: tuple[Ref, ...]
    languages: tuple[Language, ...]
    size: PositiveInt
    algorithm: Literal["bpe", "unigram"]
    sample: PositiveInt | None = None
    balanced: bool = False
    """Repeat the smaller texts up to the size of the largest."""


class ReleasedVocabularySpec(Spec):
    stage = "import_vocabulary"
    dictionary: Source | Ref
    codes: Source | Ref
    languages: tuple[Language, ...]


class ReleasedModelSpec(Spec):
    stage = "import_model"
    checkpoint: Source | Ref
    vocabulary: Ref
    directions: tuple[Direction, ...]


class TokensSpec(Spec):
    stage = "encode"
    text: Ref
    vocabularies: dict[Language, Ref]
    max_tokens: int
    first: PositiveInt | None = None
    """Take only so many lines."""
    shards: tuple[Ref, ...] = ()
    """The token stores of the text's shards, if it has any."""

    @property
    def rule(self) -> str:
        return "join_tokens" if self.shards else self.stage


class DictionarySpec(Spec):
    """Word pairs from a file in MUSE's format, or else from the demo grammar."""

    stage = "read_dictionary"
    pair: Direction
    file: Source | Ref | Extract | None


class InducedDictionarySpec(Spec):
    stage = "induce_dictionary"
    pair: Direction
    text: Ref


class LexiconSpec(Spec):
    """Dictionaries as one graph over the words of the training text, in subword ids."""

    stage = "build_lexicon"
    dictionaries: dict[Direction, Ref]
    texts: tuple[Ref, ...]
    vocabulary: Ref


class Switching(Substitution):
    lexicon: Ref


class Dataset(Settings):
    """A token store, read as sentence pairs or, with one language, as single sentences.

    With the same language twice, each sentence is its own target.
    """

    tokens: Ref
    languages: tuple[Language, ...] = Field(min_length=1, max_length=2)
    text: Ref | None = None
    """The raw text, from which development BLEU is computed."""
    switching: Switching | None = None
    noise: Noise | None = None
    """It makes the examples a task of pretraining, not of translation."""
    lexicon: Ref | None = None
    """For a noise that switches words."""

    @property
    def parallel(self) -> bool:
        return len(set(self.languages)) == 2


class Transfer(Settings):
    """Parameters that start from another model's."""

    model: Ref
    """The name of the model to copy from."""
    parts: tuple[str, ...] = ("*",)
    """Patterns of parameter names, such as `encoder.*`. A leading `!` excludes."""
    rows: Literal["same", "token", "rank"] = "same"
    """How embeddings' rows match: the vocabularies are equal; or rows pair up by token, or by
    number, and the rest stay random."""


DIVERGED = "diverged.txt"
"""In a model's resume folder. While it is there, no job tries that model again."""


class Trial(Settings):
    model: Ref
    label: str
    settings: "ModelSpec"
    """That model's, since what it reads must be at hand to train it at another seed."""


class ModelSpec(_ByToolkit):
    stage = "train_model"
    network: Network
    vocabularies: dict[Literal["source", "target"], Ref]
    data: tuple[Dataset, ...]
    """Without any, the model is only put together from its parts."""
    dev: tuple[Dataset, ...] = Field(min_length=1)
    objectives: dict[Name, Objective] = Field(min_length=1)
    initialise: tuple[Transfer, ...] = ()
    freeze: tuple[str, ...] = ()
    training: Training
    seed: NonNegativeInt = 1
    language_tags: bool = False
    sampling: Sampling = Sampling()
    lengthen_for_monolingual: bool = False
    """The trainer adds steps for the monolingual examples, whose share only it can count."""
    trials: tuple[Trial, ...] = ()
    """With any, the best one's settings replace these, but for the seed."""

    @property
    def adopts_trial(self) -> bool:
        """At its trials' own seed, there is nothing left to train."""
        return bool(self.trials) and self.seed == self.trials[0].settings.seed

    @property
    def processes(self) -> int:
        """The most that can share its updates, whichever trial wins."""
        own = min(
            spec.training.micro_batches for spec in [t.settings for t in self.trials] or [self]
        )
        return 1 if self.adopts_trial else own

    @property
    def own_steps(self) -> int:
        return self.training.own_steps if self.data else 0

    @property
    def directions(self) -> tuple[str, ...]:
        """Those that it is trained to translate."""
        plain = (data for data in self.data or self.dev if not data.noise)
        pairs = {"-".join(data.languages) for data in plain if data.parallel}
        return tuple(sorted(pairs)) if self.translates else ()

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(
            sorted({language for data in self.data or self.dev for language in data.languages})
        )

    @property
    def translates(self) -> bool:
        return "decoder" in self.network.layers


class OutsideModelSpec(Spec):
    """A model's folder from anywhere, copied into the store."""

    stage = "copy_model"
    files: dict[str, Source]
    network: Network
    vocabularies: dict[Literal["source", "target"], str]
    """Their hashes."""
    language_tags: bool
    languages: tuple[Language, ...]
    directions: tuple[Direction, ...]


class GrownVocabularySpec(Spec):
    """One of a model's vocabularies, with the subwords and tags that a text needs after it."""

    stage = "grow_vocabulary"
    model: Ref
    side: Literal["source", "target"]
    text: Ref
    languages: tuple[Language, ...]
    new_languages: tuple[Language, ...]
    entries: PositiveInt
    """The most subwords to learn for those."""
    size: PositiveInt
    """About how many it ends with."""


class TeacherCacheSpec(Spec):
    stage = "cache_teacher"
    teacher: Ref
    data: tuple[Dataset, ...]
    cache: TeacherCache


class Hop(Settings):
    model: Ref
    direction: Direction


class TranslationSpec(_ByToolkit):
    """Test sets, translated by a chain of models. Most chains have one."""

    stage = "translate"
    chain: tuple[Hop, ...]
    test_sets: dict[Name, Ref]
    decoding: Decoding
    timed: bool = False


class MultiwayTranslationSpec(Spec):
    """Test sets of several directions, translated by one model."""

    stage = "translate_multiway"
    model: Ref
    test_sets: dict[Direction, dict[Name, Ref]]
    decoding: Decoding


class TranslatedCorpusSpec(Spec):
    """Every `shards`-th line of a text, from line `shard` on, beside a model's translation."""

    stage = "translate_corpus"
    hop: Hop
    text: Ref
    shard: NonNegativeInt
    shards: PositiveInt
    decoding: Decoding
    first: PositiveInt | None = None


class MappedEmbeddingSpec(Spec):
    """A model with one side's embeddings replaced by a new language's, mapped into their space."""

    stage = "map_embeddings"
    model: Ref
    side: Literal["source", "target"]
    vocabulary: Ref
    text: Dataset
    steps: PositiveInt


class ProbeSpec(Spec):
    """A language model's part in a figure."""

    stage = "probe_teacher"
    figure: Literal["mask_matrix", "global_distillation", "token_probabilities"]
    model: Ref
    sentences: tuple[tuple[tuple[Language, str], ...], ...] = ()
    """Without any, they come from `data`."""
    data: tuple[Dataset, ...] = ()
    mask_ratios: tuple[float, ...] = ()

    @property
    def quotes_corpus(self) -> bool:
        return bool(self.data) and self.figure != "global_distillation"
