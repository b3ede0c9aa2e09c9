"""What a study says about each of its tables and figures."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from pbdmt.study.base import Candidates, Direction, Language, Name, Names, Seeds, Settings, Share
from pbdmt.study.recipes import Decoding


class Changes(Settings):
    """What differs from other settings, key by key."""

    network: dict[str, Any] = {}
    """As under `translator`."""
    training: dict[str, Any] = {}
    """As under `translator`."""
    objectives: dict[str, Any] = {}
    """As under `models`."""


class RowSettings(Settings):
    """A row to add to a table, or the seeds of one that it has."""

    like: str | None = None
    """The row that a new row copies."""
    changes: dict[str, Any] = Field(default={}, alias="with")
    """What differs in the new row's model, as under `models`."""
    seeds: Seeds | None = None
    """This row's seeds, in place of the study's."""
    tune: Candidates | None = None
    """Values to try for keys of its model, as in `network.dropout: [0.1, 0.3]`. Every combination
    is trained, and the row takes the one with the best development BLEU."""


class _WithRows(Settings):
    rows: dict[str, RowSettings | None] = {}
    """Rows to add or change, by name. `null` leaves a row out."""
    decoding: Decoding | None = None
    """How this table translates, in place of the study's."""
    seed_spread: PositiveFloat | None = None
    """The standard deviation of BLEU between a row's seeds that intervals assume, until seeds show
    it. By default 0.5, but 1 in `zero_shot` and 3 in `unsupervised`."""


class Splits(Settings):
    """The corpora of one direction."""

    train: Names
    """Training corpora."""
    dev: Name
    """The development corpus."""
    test: Names
    """Test corpora."""

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return self.dev, *self.test


class BilingualTable(_WithRows, Splits):
    """A table of models trained on one direction."""

    direction: Direction
    """Source and target language."""


class GlobalDistillationTable(BilingualTable):
    """The models behind Figure 4. Two are the ablation's, so give both the same corpora."""

    mask_ratios: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        default=(0.1, 0.2, 0.5), min_length=1
    )
    """The shares of positions at which partial distillation is tried."""


class Slice(Settings):
    """A training set with schedules of its own."""

    train: Names
    """Training corpora."""
    translator: Changes = Changes()
    """How its translators differ from the study's."""
    language_model: Changes = Changes()
    """How its teachers differ from the study's."""


class ControlsTable(BilingualTable, Slice):
    """PBD-MT against what else might explain its gain."""

    tune: Candidates = {
        "network.dropout": (0.1, 0.3),
        "objectives.translation.label_smoothing": (0.1, 0.2),
    }
    """The values that every row tries, unless it has its own. `{}` is for none."""
    compute_ratio: PositiveFloat | None = None
    """PBD-MT's compute with its teacher's, over the Transformer's. By default, of their FLOPs."""
    monolingual: dict[Language, Names] = {}
    """Corpora of either language, for a row whose teacher sees more data."""


class GainBySizeTable(_WithRows):
    """PBD's gain against the number of training pairs."""

    direction: Direction
    """Source and target language."""
    sizes: dict[PositiveInt, Slice] = Field(min_length=2)
    """By their numbers of pairs, which label them."""
    dev: Name
    """The development corpus."""
    test: Name
    """The test corpus."""
    monolingual: dict[Language, Names] = {}
    """Corpora of either language, for a second line whose teachers see them too."""

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return self.dev, self.test


class AdaptationTable(BilingualTable):
    """A stored model, finetuned on one direction. Either language may be new to it."""

    model: str
    """Its folder, from the study file: one of ours, or one that `pbdmt import` made."""
    finetuning: Changes = Changes()
    """How finetuning differs from the parent's network and the study's `translator.training`."""


class MultilingualTable(_WithRows):
    """A table of the multilingual models."""

    test: dict[Direction, Names] = Field(min_length=1)
    """Test corpora of each direction."""

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return tuple(name for names in self.test.values() for name in names)


class _ChildrenTable(_WithRows):
    directions: dict[Direction, Splits] = Field(min_length=1)
    """Each direction gets models of its own."""

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return tuple(name for splits in self.directions.values() for name in splits.evaluated_on)


class FinetuneTable(_ChildrenTable):
    """A table of multilingual models, finetuned on single directions."""

    finetuning: Changes = Changes()
    """How finetuning differs from the parents' training."""
    direct: Changes = Changes()
    """How Direct differs from `multilingual.bilingual`."""


class NatTable(_ChildrenTable):
    """A table of non-autoregressive models."""

    students: Changes = Changes()
    """How they differ from the parents."""
    distilled: bool = True
    """Train them on the Transformer row's translations of the training sources."""
    shards: PositiveInt = 1
    """The jobs that share that translating."""
    upsampling: PositiveInt = 3
    """A CTC model's slots for each source token."""
    glancing: Share = 0.0
    """GLAT's ratio for the CTC models. Gu and Kong use 0.5; 0 turns it off."""


class CematBtTable(FinetuneTable):
    """Finetuned models, with and without back-translated text."""

    back_translated: dict[Direction, Names] = Field(min_length=1)
    """For some of the directions, corpora of the target language. Each gets a second column."""
    amount: PositiveInt | None = None
    """Take only so many of their sentences."""
    shards: PositiveInt = 1
    """The jobs that share the translating."""
    longer: Changes = Changes()
    """How training with them differs."""


class NatTask(Splits):
    """The corpora of one column of `cemat_nat`."""

    direction: Direction
    """Source and target language."""
    distilled: bool = False
    """Train on the autoregressive row's translations of the training sources."""


class CematNatTable(_WithRows):
    """Mask-Predict, from random weights and from pretrained models."""

    tasks: dict[Name, NatTask] = Field(min_length=1)
    """Each gets models of its own, which bear its name."""
    students: Changes = Changes()
    """How the Mask-Predict models differ from the parents."""
    shards: PositiveInt = 1
    """The jobs that share each task's distilling."""

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return tuple(name for task in self.tasks.values() for name in task.evaluated_on)


class Child(Splits):
    """The corpora of a low-resource direction, and its parent."""

    parent: Direction
    """A pair under `transfer.parents`, either way round. Where it shares a side with the child,
    the transfer is shared-target or shared-source."""


class TransferTable(_WithRows, Child):
    """A table of transfer to one direction."""

    direction: Direction
    """The child's source and target language."""


class DualTransferTable(TransferTable):
    """Dual transfer beside its baselines."""

    bidirectional: bool = False
    """Add a row whose parent and child each translate both ways."""


class TransferSizeTable(TransferTable):
    """Dual transfer against the size of the child's corpus."""

    sizes: tuple[NonNegativeInt, ...] = Field(min_length=2)
    """Numbers of pairs, from the start of the training text."""


class TransferDirectionsTable(_WithRows):
    """Transfer to several directions."""

    directions: dict[Direction, Child] = Field(min_length=1)
    """Each direction gets models of its own."""

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return tuple(name for splits in self.directions.values() for name in splits.evaluated_on)


class BackTranslationTable(TransferTable):
    """Dual transfer with back-translated monolingual text of the target language."""

    amounts: tuple[PositiveInt, PositiveInt]
    """The sentences that stand for the talk's 4 and 130 million."""
    shards: PositiveInt = 1
    """The jobs that share the translating of each amount."""
    longer: Changes = Changes()
    """How training with them differs."""


class DomainTable(_WithRows, Splits):
    """Transfer from a parent's domain to another, in the same direction."""

    direction: Direction
    """A pair under `transfer.parents`, either way round."""
    monolingual: dict[Language, Names]
    """Text of the new domain, in both languages."""


class TriangularTable(_WithRows, Splits):
    """Transfer through a pivot language."""

    direction: Direction
    """Source and target language."""
    pivot: Language
    """Both its pairs must be under `transfer.parents`."""
    frozen_layers: NonNegativeInt | None = None
    """The lowest layers that stay fixed on the pivot's side. By default, half."""
    freeze_outer_embeddings: bool = False
    """Fix the source's and the target's embeddings too, while the parents train."""


class Tables(Settings):
    """The tables to make. The numbers are the PBD paper's."""

    supervised: MultilingualTable | None = None
    """Table 1: bilingual and multilingual models, on directions that they were trained on."""
    finetune: FinetuneTable | None = None
    """Table 2: finetuned multilingual models."""
    zero_shot: MultilingualTable | None = None
    """Table 3: directions without parallel text."""
    unsupervised: MultilingualTable | None = None
    """Table 4: directions with a language that has only monolingual text and a dictionary."""
    nat: NatTable | None = None
    """Table 5: non-autoregressive translation."""
    ablation: BilingualTable | None = None
    """Table 6: bilingual PBD-MT, with and without each of its losses, against other methods."""
    global_distillation: GlobalDistillationTable | None = None
    """Figure 4, and its scores as a table: distilling everywhere against at masks alone."""
    dual_transfer: DualTransferTable | None = None
    """From the talk: dual transfer against eight baselines."""
    dual_transfer_size: TransferSizeTable | None = None
    """Its BLEU by the child's size, with and without a frozen parent encoder. Also a figure."""
    dual_transfer_directions: TransferDirectionsTable | None = None
    """The same in other directions."""
    dual_transfer_bt: BackTranslationTable | None = None
    """The same with back-translation."""
    dual_transfer_domain: DomainTable | None = None
    """The same across domains."""
    triangular: TriangularTable | None = None
    """From the talk: triangular transfer against five baselines."""
    cemat_ablation: FinetuneTable | None = None
    """From the talk: CeMAT without each of its parts."""
    cemat_bt: CematBtTable | None = None
    """The same model against others, with back-translation."""
    cemat_nat: CematNatTable | None = None
    """The same as the start of Mask-Predict."""
    pretraining: FinetuneTable | None = None
    """Eight ways to pretrain, with the same budget. Also a figure of BLEU against compute."""
    controls: ControlsTable | None = None
    """PBD-MT against a tuned or longer-trained Transformer, other teachers, and R-Drop."""
    gain_by_size: GainBySizeTable | None = None
    """PBD's gain by the size of the corpus. Also a figure."""
    adaptation: AdaptationTable | None = None
    """A model from anywhere, finetuned on your corpus, beside one from scratch."""
    fairseq_check: BilingualTable | None = None
    """Our Transformer beside real fairseq's, both with Adam. It needs fairseq's environment."""


class TeacherFigure(Settings):
    """A figure of one language model."""

    model: Name
    """The language model's name, such as `lm-en-de`."""
    sentences: tuple[Annotated[dict[Language, str], Field(min_length=1, max_length=2)], ...] = ()
    """Sentences or pairs, as `{en: ..., de: ...}`. By default they come from the development
    text, and the figure then stays out of the record."""


class Figures(Settings):
    """The figures of a teacher."""

    mask_matrix: TeacherFigure | None = None
    """Figure 3: which tokens see which in pretraining. It shows one sentence or pair."""
    token_probabilities: TeacherFigure | None = None
    """Figure 5: how well each token fits its context."""
