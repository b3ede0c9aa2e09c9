"""What a study file and the command line's `--config` may say."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from pbdmt.study.base import Checksum, Direction, Language, Name, Settings, Share
from pbdmt.study.recipes import Cleaning, Decoding, Network, TeacherCache, Training
from pbdmt.study.specs import Generated

_one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)
_without_repeats = AfterValidator(lambda values: tuple(dict.fromkeys(values)))

Names = Annotated[tuple[Name, ...], Field(min_length=1), _one_or_many, _without_repeats]
Seeds = Annotated[tuple[NonNegativeInt, ...], Field(min_length=1), _one_or_many, _without_repeats]


class File(Settings):
    """One side of a corpus: UTF-8, a sentence a line, plain or in gzip, bzip2 or xz.

    A bare string is a path or an address.
    """

    path: str | None = None
    """A file, relative to the study file."""
    url: str | None = Field(default=None, pattern="^https?://")
    """An address to download."""
    sha256: Checksum | None = None
    """The file's checksum, enforced when given."""
    dictionary: str | None = None
    """fairseq's `dict.txt`, if `path` is a binarised `.bin` file with its `.idx` beside it."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("give either path or url.")
        if self.dictionary and self.url:
            raise ValueError("a binarised corpus needs a path, not a url.")
        return self


def _as_file(value: Any) -> Any:
    if isinstance(value, str):
        return {"url" if "://" in value else "path": value}
    return value


class Corpus(Settings):
    """Line-aligned text in one or more languages."""

    files: dict[Language, Annotated[File, BeforeValidator(_as_file)]] = {}
    """The file of each language."""
    generated: Generated | None = None
    """Instead of files, text from the demo grammar."""
    credit: str = ""
    """Who made the corpus, and its terms. The report repeats it."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if bool(self.files) == bool(self.generated):
            raise ValueError("give either files or generated.")
        return self


class VocabularySettings(Settings):
    """The SentencePiece vocabulary that source and target share."""

    size: PositiveInt = 32000
    """The most entries. A small corpus may yield fewer."""
    algorithm: Literal["bpe", "unigram"] = "bpe"
    """The segmentation algorithm."""


class TranslatorSettings(Settings):
    """What every translation model of the study starts from."""

    network: Network
    """Its shape."""
    training: Training
    """Its schedule."""
    label_smoothing: Share = 0.1
    """Label smoothing of the translation loss."""


class LanguageModelSettings(Settings):
    """The self-distilled masked language model that teaches PBD-MT."""

    network: Network
    """Its shape."""
    training: Training
    """Its schedule."""
    mask_ratio: float = Field(default=0.2, gt=0, lt=1)
    """The share of positions that get an appended mask."""
    self_distillation_weight: NonNegativeFloat = 0.5
    """The paper's lambda."""


class DistillationSettings(Settings):
    """The two PBD losses. The defaults are the paper's."""

    layer: int = -3
    """The layer whose output is distilled: 1 is the first, -1 the last."""
    normalise: bool = False
    """Normalise the states, without parameters, before they meet the embeddings."""
    weight: NonNegativeFloat = 1.0
    """The factor on each loss."""
    cache: TeacherCache | None = None
    """Run the teacher once and keep a sparse copy of its outputs. Without it the loss is exact."""


class RowSettings(Settings):
    """A row to add to a table, or the seeds of one that it has."""

    like: str | None = None
    """The row that a new row copies."""
    changes: dict[str, Any] = Field(default={}, alias="with")
    """What differs in the new row's model, as under `models`."""
    seeds: Seeds | None = None
    """This row's seeds, in place of the study's."""


class BilingualTable(Settings):
    """A table of models trained on one direction."""

    direction: Direction
    """Source and target language."""
    train: Names
    """Training corpora."""
    dev: Name
    """The development corpus."""
    test: Names
    """Test corpora."""
    rows: dict[str, RowSettings | None] = {}
    """Rows to add or change, by name. `null` leaves a row out."""


class Tables(Settings):
    """The tables to make."""

    ablation: BilingualTable | None = None
    """Table 6 of the paper: a Transformer, PBD-MT, and PBD-MT without each of its losses."""
    fairseq_check: BilingualTable | None = None
    """Our Transformer beside real fairseq's, both with Adam. It needs fairseq's environment."""


class Study(Settings):
    """A study file."""

    format_version: Literal[1] = 1
    """The version of this format."""
    description: str = ""
    """A sentence for the top of the report."""
    corpora: dict[Name, Corpus] = {}
    """Corpora by name, besides those in `config/corpora.yaml`."""
    held_out: Annotated[tuple[Name, ...], _one_or_many] | None = None
    """Corpora whose sentences leave all training text. By default, every `dev` and `test`."""
    cleaning: Cleaning = Cleaning()
    """Filters on training text."""
    vocabulary: VocabularySettings = VocabularySettings()
    """Subwords."""
    translator: TranslatorSettings
    """Translation models."""
    language_model: LanguageModelSettings | None = None
    """The teacher. Needed by the PBD rows."""
    distillation: DistillationSettings = DistillationSettings()
    """The PBD losses."""
    decoding: Decoding = Decoding()
    """How test sets are translated."""
    seeds: Seeds = (1,)
    """Repeats of each row's last model."""
    tables: Tables
    """The tables to make."""
    models: dict[Name, dict[str, Any]] = {}
    """Changes to single models, by name."""


class Run(Settings):
    """The keys of `--config`."""

    study: str = "demo"
    """The name of a file in `config/studies`, or the path of your own."""
    seeds: Seeds | None = None
    """Repeats of each row's last model, in place of the study's. Teachers are shared."""
    budget: PositiveFloat = 1.0
    """The share of every training schedule to run."""
    mirror: str | None = None
    """A folder with downloads laid out as `host/path`. `PBDMT_MIRROR` sets it too."""
    fairseq_env: str | None = None
    """The folder of fairseq's environment, if it exists. `PBDMT_FAIRSEQ_ENV` sets it too."""
