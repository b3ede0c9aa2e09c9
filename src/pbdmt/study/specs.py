"""Specs: everything that determines a costly output. Each spec is one job and one store folder.

Specs name one another through `Ref`s, and those references are the DAG.
"""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, GetCoreSchemaHandler, NonNegativeFloat, NonNegativeInt, PositiveInt
from pydantic_core import CoreSchema, core_schema

from pbdmt.study.base import Checksum, Direction, Language, Name, Settings, Share
from pbdmt.study.recipes import Decoding, Network, TeacherCache, Training


class Ref(str):
    """The name of another spec. In a key it stands for that spec's key."""

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, __: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())


class Spec(Settings):
    stage: ClassVar[str]
    """The kind of output."""
    version: ClassVar[int] = 1
    """Raise it when a fix changes what the stage computes, and its outputs are made again."""

    @property
    def rule(self) -> str:
        return self.stage


class _ByToolkit(Spec):
    toolkit: Literal["pbdmt", "fairseq"] = "pbdmt"

    @property
    def rule(self) -> str:
        return self.stage if self.toolkit == "pbdmt" else f"{self.toolkit}_{self.stage}"


class Source(Settings):
    """Where a file is. With a checksum, only the content counts towards a key."""

    location: str
    sha256: Checksum | None = None


class DownloadSpec(Spec):
    stage = "download"
    source: Source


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


class CorpusSpec(Spec):
    """Line-aligned text, exactly as it was published: one plain file for each language."""

    stage = "read_corpus"
    files: dict[Language, Source | Binarised | Ref | Generated]


class CleanSpec(Spec):
    stage = "clean"
    corpora: tuple[Ref, ...]
    languages: tuple[Language, ...]
    held_out: tuple[Ref, ...]
    max_characters: int
    max_ratio: float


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


class TokensSpec(Spec):
    stage = "encode"
    text: Ref
    vocabularies: dict[Language, Ref]
    max_tokens: int


class Dataset(Settings):
    """A token store, read as sentence pairs or, with one language, as single sentences."""

    tokens: Ref
    languages: tuple[Language, ...] = Field(min_length=1, max_length=2)
    text: Ref | None = None
    """The raw text, from which development BLEU is computed."""


class CrossEntropy(Settings):
    """The translation loss."""

    kind: Literal["cross_entropy"] = "cross_entropy"
    label_smoothing: Share = 0.1
    """The share of the target spread evenly over the vocabulary."""


class SelfDistilledMasking(Settings):
    """The language model's loss, equation 7 of the paper."""

    kind: Literal["self_distilled_masking"] = "self_distilled_masking"
    mask_ratio: float = Field(default=0.2, gt=0, lt=1)
    """The share of positions that get an appended mask."""
    self_distillation_weight: NonNegativeFloat = 0.5
    """The paper's lambda."""


class BidirectionalDistillation(Settings):
    """A PBD loss, equation 8 or 10 of the paper."""

    kind: Literal["pbd"] = "pbd"
    stack: Literal["encoder", "decoder"]
    """The student's stack."""
    teacher: Ref
    """The name of a language model, or of its cache."""
    layer: int = -3
    """The layer whose output is distilled: 1 is the first, -1 the last."""
    normalise: bool = False
    """Normalise the states, without parameters, before they meet the embeddings."""
    weight: NonNegativeFloat = 1.0
    """The factor on this loss."""


Objective = Annotated[
    CrossEntropy | SelfDistilledMasking | BidirectionalDistillation, Field(discriminator="kind")
]


class Transfer(Settings):
    """Parameters that start from another model's."""

    model: Ref
    """The name of the model to copy from."""
    parts: tuple[str, ...] = ("*",)
    """Patterns of parameter names, such as `encoder.*`. A leading `!` excludes."""


class ModelSpec(_ByToolkit):
    stage = "train_model"
    network: Network
    vocabularies: dict[Literal["source", "target"], Ref]
    data: tuple[Dataset, ...] = Field(min_length=1)
    dev: tuple[Dataset, ...] = Field(min_length=1)
    objectives: dict[Name, Objective] = Field(min_length=1)
    initialise: tuple[Transfer, ...] = ()
    freeze: tuple[str, ...] = ()
    training: Training
    seed: NonNegativeInt = 1

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(sorted({language for data in self.data for language in data.languages}))

    @property
    def translates(self) -> bool:
        return "decoder" in self.network.layers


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
