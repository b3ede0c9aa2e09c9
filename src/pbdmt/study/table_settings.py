"""What a study says about each of its tables and figures."""

from typing import Annotated, Any

from pydantic import Field, PositiveInt

from pbdmt.study.base import Direction, Language, Name, Names, Seeds, Settings, Share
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


class _WithRows(Settings):
    rows: dict[str, RowSettings | None] = {}
    """Rows to add or change, by name. `null` leaves a row out."""
    decoding: Decoding | None = None
    """How this table translates, in place of the study's."""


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
