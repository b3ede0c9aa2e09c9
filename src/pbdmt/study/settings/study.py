"""What a study file and the command line's `--config` may say."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    Tag,
)

from pbdmt.study.base import Direction, Language, Name, Names, Seeds, Settings, Share, one_or_many
from pbdmt.study.model_settings import (
    Cleaning,
    Decoding,
    Network,
    Sampling,
    Substitution,
    TeacherCache,
    Training,
)
from pbdmt.study.noises.dual_masking import DualMasking
from pbdmt.study.noises.infilling import Infilling
from pbdmt.study.noises.one_span import SpanMasking, SpanSwitching
from pbdmt.study.settings.cluster import Cluster, FastPath
from pbdmt.study.settings.corpora import AnyFile, Corpus, File, as_file
from pbdmt.study.settings.metrics import MetricWithData
from pbdmt.study.settings.public_names import PublicName
from pbdmt.study.table_settings import Changes, Figures, Tables


class VocabularySettings(Settings):
    """The SentencePiece vocabulary that source and target share."""

    size: PositiveInt = 32000
    """The most entries that it may have. A small corpus may yield fewer."""
    algorithm: Literal["bpe", "unigram"] = "bpe"
    """The segmentation algorithm."""
    sample: PositiveInt | None = None
    """Learn from only so many lines of each text, which also balances the languages."""


class ReleasedVocabulary(Settings):
    """mRASP's kind of vocabulary: Moses tokens in subword-nmt's BPE, and `LANG_TOK_` tags."""

    dictionary: AnyFile
    """fairseq's dictionary."""
    codes: AnyFile
    """subword-nmt's codes."""


class ReleasedModel(ReleasedVocabulary):
    """A multilingual fairseq checkpoint with such a vocabulary."""

    checkpoint: AnyFile
    """It is read without running any of it."""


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
    """The factor on the self-distillation loss: lambda in the paper's equation 7."""
    monolingual: dict[Language, Names] = {}
    """Corpora of single languages that a bilingual teacher learns from too."""


class DistillationSettings(Settings):
    """The two PBD losses. The defaults are the paper's, where it has any."""

    layer: int = -3
    """The layer whose output is distilled: 1 is the first, -1 the last."""
    normalise: bool = False
    """Normalise the states, without parameters, before they meet the embeddings."""
    weight: NonNegativeFloat = 1.0
    """The factor on each loss."""
    temperature: PositiveFloat = 1.0
    """The teacher's logits are divided by this. Above 1, its distribution is flatter."""
    monolingual: Literal["none", "decoder", "both"] = "none"
    """Which stacks are taught on monolingual examples. The teacher reads the clean sentence."""
    switched_words: bool = False
    """Teach the encoder at the words that a dictionary put in, too."""
    cache: TeacherCache | None = None
    """Run the teacher once and keep a sparse copy of its outputs. Without it the loss is exact."""


class PretrainingSettings(Settings):
    """CeMAT and the methods before it. The defaults are their authors', where those are known."""

    translator: Changes = Changes()
    """How all these pretrained models differ from the multilingual parents."""
    cemat: DualMasking = DualMasking()
    """CeMAT's noise."""
    cemat_encoder_weight: Share = 0.3
    """The encoder's share of CeMAT's loss."""
    mbart: Infilling = Infilling()
    """mBART's noise."""
    released_mbart: PublicName | None = None
    """A public mBART, as `hf:NAME@REVISION` or `hf:FOLDER`, in place of one trained here."""
    mass: SpanMasking = SpanMasking()
    """MASS's noise."""
    csp: SpanSwitching = SpanSwitching()
    """CSP's noise."""
    xlm_mask_ratio: float = Field(default=0.15, gt=0, lt=1)
    """The share of tokens that XLM predicts."""
    adapter_width: PositiveInt = 256
    """The inner size of an adapter."""
    adapters: Changes = Changes()
    """How training adapters differs from finetuning."""


class BaselineSchedules(Settings):
    """A baseline's own schedules. They apply last, after what it shares with other systems."""

    pretraining: Changes = Changes()
    """How its multilingual model differs. For mRASP and mRASP2 that is the parent alone."""
    finetuning: Changes = Changes()
    """How its autoregressive children differ."""
    mask_predict: Changes = Changes()
    """How its Mask-Predict children differ."""


Baseline = Literal["mRASP", "mRASP2", "CeMAT", "mBART", "MASS", "CSP", "XLM", "Multi-Distillation"]


def _as_dictionary(value: Any) -> Any:
    return value if value in ("induced", "generated") else as_file(value)


def _kind_of_dictionary(value: Any) -> str:
    return "word" if isinstance(value, str) else "file"


# The discriminator makes a mistake in a file's keys one error, and not one for each alternative.
Dictionary = Annotated[
    Annotated[File, Tag("file")] | Annotated[Literal["induced", "generated"], Tag("word")],
    Discriminator(_kind_of_dictionary),
    BeforeValidator(_as_dictionary),
]


class MultilingualSettings(Settings):
    """What the multilingual models share. The substitution defaults are mRASP's and mRASP2's."""

    parallel: dict[Direction, Names] = Field(min_length=1)
    """Training corpora of each language pair. Both directions are trained."""
    dev: dict[Direction, Name] = Field(min_length=1)
    """Development corpora of some of those pairs. Both directions are validated."""
    monolingual: dict[Language, Names] = {}
    """Corpora of single languages, for mRASP2, PBD-MT and its teacher."""
    dictionaries: dict[Direction, Dictionary] = {}
    """For a pair, a file in MUSE's format; or `induced` from its training pairs; or `generated`
    by the demo grammar."""
    vocabulary: VocabularySettings | None = None
    """The vocabulary of all languages, in place of the study's."""
    released_vocabulary: ReleasedVocabulary | None = None
    """A vocabulary to take over, in place of learning one. Corpora from a `release` need theirs."""
    released_models: dict[Literal["m-Transformer", "mRASP", "mRASP2"], ReleasedModel] = {}
    """Checkpoints that stand in for these rows of Tables 1, 3 and 4, in place of trained models."""
    translator: Changes = Changes()
    """How multilingual translators differ from the study's `translator`. In Tables 1, 3 and 4,
    monolingual examples get further steps, beyond these."""
    parent: Changes | None = None
    """How the parents, which `finetune` and `nat` start from, differ from those translators."""
    bilingual: Changes = Changes()
    """How baselines that learn one direction from scratch differ from the multilingual models."""
    language_model: Changes = Changes()
    """How the multilingual teacher differs from the study's `language_model`."""
    sampling: Sampling = Sampling()
    """How the corpora are mixed."""
    parallel_substitution: Substitution = Substitution(
        rate=0.3, sentences=0.4, one_language=True, commonest=1000
    )
    """Random aligned substitution (RAS), on parallel sources in a dictionary's first language."""
    monolingual_substitution: Substitution = Substitution(rate=0.9, depth=3)
    """Aligned augmentation, which makes the sources of monolingual text."""
    word_by_word: bool = True
    """For a language without pairs, make those sources with `one_language`, `retag` and
    `scramble_rest`, at a `depth` of 1. Otherwise models often write the wrong language."""
    contrastive_weight: NonNegativeFloat = 1.0
    """The factor on the contrastive loss."""
    pretraining: PretrainingSettings = PretrainingSettings()
    """The other pretrained parents: CeMAT, mBART, MASS, CSP and XLM."""
    recipes: dict[Baseline, BaselineSchedules] = {}
    """Baselines that follow their own authors' schedules, and not the one that all share."""


class Parent(Settings):
    """The corpora of a high-resource pair."""

    train: Names
    """Training corpora."""
    dev: Name
    """The development corpus."""


class TransferSettings(Settings):
    """What the models of dual and triangular transfer share. Each starts from `translator`."""

    parents: dict[Direction, Parent] = Field(min_length=1)
    """High-resource pairs. Each serves both directions."""
    monolingual: dict[Language, Names]
    """Corpora of single languages, for the BERTs."""
    vocabulary: VocabularySettings | None = None
    """The vocabulary of each language, in place of the study's."""
    small_vocabulary: VocabularySettings | None = None
    """In place of `vocabulary`, for vocabularies that are learnt from a child's pairs alone."""
    translator: Changes = Changes()
    """How all these models differ from the study's `translator`."""
    bert: Changes = Changes()
    """How a BERT differs from these translators, whose encoder gives it its shape."""
    child_bert: Changes = Changes()
    """How a BERT that learns only new embeddings differs from a whole one."""
    parent: Changes = Changes()
    """How a parent, the translator of a high-resource pair, differs from the other models."""
    child: Changes = Changes()
    """How a child, a low-resource translator that starts from a parent, differs."""
    orphan: Changes = Changes()
    """How a low-resource translator without a parent differs."""
    positions: bool = False
    """Treat learned positions as part of a language, like its word embeddings."""
    mapping_steps: PositiveInt = 1000
    """How many batches of 256 sentences train the skip-gram vectors of the row Kim et al."""


class Study(Settings):
    """A study file."""

    # Files are read with `experiments.discovery.Study`, a subclass that knows each table's keys.

    format_version: Literal[1] = 1
    """The version of this format."""
    extends: str | None = None
    """A shipped study, or the path of a study file, that this one changes key by key. `null`
    removes a key."""
    only: Annotated[tuple[Name, ...], one_or_many] = ()
    """The tables and figures to make, where it would otherwise inherit more. By default, all."""
    description: str = ""
    """A sentence for the top of the report."""
    full_size: bool = False
    """It has a source's own data and test sets, so the published scores stand beside its own."""
    corpora: dict[Name, Corpus] = {}
    """Corpora by name, besides those in `config/corpora.yaml`."""
    held_out: Annotated[tuple[Name, ...], one_or_many] | None = None
    """Corpora whose sentences leave all training text. By default, every `dev` and `test`."""
    cleaning: Cleaning = Cleaning()
    """Filters on training text."""
    markers: bool = False
    """Teach models to carry numbers, names and terms across, with 3 to 25% more training."""
    vocabulary: VocabularySettings = VocabularySettings()
    """The subword vocabulary."""
    translator: TranslatorSettings
    """The shape and schedule of translation models."""
    language_model: LanguageModelSettings | None = None
    """The teacher, which the PBD rows need."""
    distillation: DistillationSettings = DistillationSettings()
    """The PBD losses."""
    decoding: Decoding = Decoding()
    """How test sets are translated."""
    metrics: Annotated[tuple[str | MetricWithData, ...], one_or_many] = ()
    """Further metrics for every table: `chrf++`, `ter`, `pretokenized_bleu`, `comet`,
    `comet:MODEL`, or a function of your own as `FILE.py:FUNCTION`, or with the files it reads."""
    seeds: Seeds = (1,)
    """Each row is trained once with each of these seeds, with its teachers and parents."""
    shared_teachers: bool | None = None
    """Train only a row's last model at each seed, which costs less and says nothing of other
    teachers or parents. By default only a study that began so with an earlier release does."""
    multilingual: MultilingualSettings | None = None
    """The data and sizes of multilingual models, which Tables 1 to 5 need."""
    transfer: TransferSettings | None = None
    """The data and schedules of dual and triangular transfer."""
    tables: Tables
    """The tables to make."""
    figures: Figures = Figures()
    """The figures of a teacher to draw."""
    models: dict[Name, dict[str, Any]] = {}
    """Changes to single models, by name."""

    def evaluation_corpora(self) -> set[str]:
        """Collect the names of all development and test corpora."""
        names: set[str] = set()
        for table in self.tables.requested().values():
            names.update(table.evaluated_on)
        if self.multilingual:
            names.update(self.multilingual.dev.values())
        if self.transfer:
            names.update(parent.dev for parent in self.transfer.parents.values())
        return names


class Run(Settings):
    """The keys of `--config`."""

    study: str = "demo"
    """The name of a file in `config/studies`, or the path of your own."""
    seeds: Seeds | None = None
    """The seeds of each row, in place of the study's."""
    budget: PositiveFloat = 1.0
    """The share of every training schedule to run."""
    only: Annotated[tuple[Name, ...], one_or_many] = ()
    """The tables or figures that `check_sources` and the stages' targets serve. By default, all."""
    replace: bool = False
    """Let `record` replace a recorded run with one that differs from it."""
    mirror: str | None = None
    """A folder with downloads laid out as `host/path`. `PBDMT_MIRROR` sets it too."""
    fairseq_env: str | None = None
    """The folder of fairseq's environment, if it exists. `PBDMT_FAIRSEQ_ENV` sets it too."""
    comet_env: str | None = None
    """The folder of COMET's environment, if it exists. `PBDMT_COMET_ENV` sets it too."""
    gpus: PositiveInt | None = None
    """The most GPUs for one model. By default, all of one machine. It changes no result."""
    compile: bool | None = None
    """Compile each layer whole, with `torch.compile`. It can pay on a GPU only."""
    fast_paths: Annotated[tuple[FastPath, ...], one_or_many] | None = None
    """Any of `packed_attention`, `fused_loss` and `cached_weights`. Without this key and `compile`,
    a model takes those that `check` found right and faster."""
    jobs_per_gpu: Literal[1, 2, 4, 8, 16] = 1
    """Without Slurm, how many jobs of small models share one GPU."""
    recompute: bool = False
    """Activation checkpointing: much less memory for about a third more time."""
    cluster: Cluster | None = None
    """Set by `--profile slurm`."""
