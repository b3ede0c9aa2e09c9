"""The settings that several tables share, and those of the teacher's figures.

Settings that only one table has are in that table's file, in `experiments/tables`.
"""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Self

from pydantic import Discriminator, Field, PositiveFloat, Tag

from pbdmt.errors import PbdmtError, unknown
from pbdmt.study.base import (
    Candidates,
    Direction,
    Language,
    Name,
    Names,
    Seeds,
    Settings,
    one_or_many,
)
from pbdmt.study.model_settings import Decoding


class Changes(Settings):
    """How a model differs from the one that it is derived from, key by key."""

    network: dict[str, Any] = {}
    """Any of the keys under `translator.network`."""
    training: dict[str, Any] = {}
    """Any of the keys under `translator.training`."""
    objectives: dict[str, Any] = {}
    """Changes to its objectives, by name, as under `models`."""


def _list_or_mapping(value: Any) -> str:
    return "mapping" if isinstance(value, dict) else "list"


_Paths = Annotated[tuple[str, ...], Field(min_length=1), one_or_many]
# The discriminators make a mistake one error, and not one for each alternative.
RowFiles = Annotated[
    Annotated[_Paths, Tag("list")]
    | Annotated[dict[str, _Paths], Field(min_length=1), Tag("mapping")],
    Discriminator(_list_or_mapping),
]
RowCorpora = Annotated[
    Annotated[Names, Tag("list")]
    | Annotated[dict[Direction, Names], Field(min_length=1), Tag("mapping")],
    Discriminator(_list_or_mapping),
]


class StudyChanges(Settings):
    """How the study differs for one row, key by key. `null` removes a key."""

    vocabulary: dict[str, Any] = {}
    """Any of the keys under the study's `vocabulary`."""
    translator: dict[str, Any] = {}
    """Any of the keys under the study's `translator`."""
    language_model: dict[str, Any] = {}
    """Any of the keys under the study's `language_model`."""
    distillation: dict[str, Any] = {}
    """Any of the keys under the study's `distillation`."""
    multilingual: dict[str, Any] = {}
    """Any of the keys under the study's `multilingual`."""
    transfer: dict[str, Any] = {}
    """Any of the keys under the study's `transfer`."""


class RowSettings(Settings):
    """A row to add to a table, or changes to one that it has."""

    like: str | None = None
    """The row that a new row copies."""
    changes: dict[str, Any] = Field(default={}, alias="with")
    """What differs in the row's model, as under `models`."""
    train: RowCorpora | None = None
    """The row's training corpora, from which its vocabulary and any teacher are learnt too.
    A table of several directions takes them by direction."""
    study: StudyChanges | None = None
    """Changes to the study for this row alone. Unlike `with`, they reach its teacher, its
    parents and its vocabulary."""
    files: RowFiles | None = None
    """In place of `like`, an outside system's output: a file, or a list of one for each seed. A
    table of several columns takes them by test set, direction or `<test set>.<direction>`."""
    ensemble: Annotated[tuple[str, ...], Field(min_length=2)] | None = None
    """In place of `like`, rows whose models decode together. They need the same vocabulary."""
    decoding: dict[str, Any] = {}
    """How this row's search differs from the table's: any of the keys under `decoding`."""
    seeds: Seeds | None = None
    """This row's seeds, in place of the study's."""
    tune: Candidates | None = None
    """Values to try for keys of its model, as in `network.dropout: [0.1, 0.3]`. Every combination
    is trained, and the row takes the one with the best development BLEU, or chrF under 5 BLEU."""


class ClaimSettings(Settings):
    """A claim of your own, that one row of a table beats another."""

    better: str
    """The row that you expect to win."""
    worse: str
    """The row that it should beat."""
    text: str = ""
    """What the report calls the claim. By default, that the one beats the other."""
    metric: str = "bleu"
    """One of the table's metrics, by its name in `scores.csv`."""
    test: Annotated[tuple[str, ...], one_or_many] = ()
    """The test sets or directions over which the gain is averaged. By default, all."""
    central: bool = False
    """It is the table's one central claim, in place of any that the table has, and so is not
    corrected for the number of claims. Say so before you have seen a result."""


class LatexSettings(Settings):
    """What a table's `.tex` file shows."""

    title: str | None = None
    """It starts the caption."""
    caption: str | None = None
    """The rest of the caption. Warnings, such as that the run was a trial, still follow it."""
    metrics: Annotated[tuple[str, ...], one_or_many] = ()
    """The metrics that get a float, by their names in `scores.csv`. By default all do, and so do
    the lists of data, trials and searches."""
    columns: Annotated[tuple[str, ...], one_or_many] = ()
    """The columns, in order: test sets, directions, `average`, `gain`, `seeds` and `compute`. By
    default, all."""


class TableSettings(Settings):
    """What a study may say about any table."""

    rows: dict[str, RowSettings | None] = {}
    """Rows to add or change, by name. `null` leaves a row out."""
    claims: tuple[ClaimSettings, ...] = ()
    """Your own claims, which get verdicts."""
    quoted: tuple[str, ...] = ()
    """Rows that are not trained, and show their published scores, marked as quoted. They decide
    no claim."""
    decoding: Decoding | None = None
    """How this table translates, in place of the study's."""
    held_out: Annotated[tuple[Name, ...], one_or_many] | None = None
    """The corpora whose sentences leave this table's training text, in place of the study's. Its
    models then wait for no other table's test sets."""
    latex: LatexSettings = LatexSettings()
    """The title, caption, metrics and columns of its LaTeX."""
    seed_spread: PositiveFloat | None = None
    """The standard deviation of BLEU between a row's seeds that intervals assume, until seeds show
    it. By default 0.5, but 1 in `zero_shot` and 3 in `unsupervised`."""

    tests_multilingual_models: ClassVar[bool] = False
    """Whether its rows are the multilingual models themselves, and not children of them."""

    @property
    @abstractmethod
    def evaluated_on(self) -> tuple[str, ...]:
        """The names of its development and test corpora, which by default are held out."""

    def trained_on(self, train: RowCorpora) -> Self:
        """A copy with these training corpora, for a row that has `train`."""
        raise PbdmtError("this table sets its rows' corpora itself, so a row cannot change them.")


class Splits(Settings):
    """The corpora of one direction."""

    train: Names
    """Training corpora."""
    dev: Name
    """The development corpus."""
    test: Names
    """Test corpora."""


def corpora_evaluated_in(all_splits: Iterable[Splits]) -> tuple[str, ...]:
    """List the development and test corpora of several directions."""
    names: list[str] = []
    for splits in all_splits:
        names += [splits.dev, *splits.test]
    return tuple(names)


def _corpora_by_direction(train: RowCorpora, directions: list[str]) -> dict[str, tuple[str, ...]]:
    if not isinstance(train, dict):
        if len(directions) > 1:
            raise PbdmtError(f"say which direction gets them, as in `{{{directions[0]}: [...]}}`.")
        return {directions[0]: train}
    for direction in train:
        if direction not in directions:
            raise unknown("direction", direction, directions)
    return train


class BilingualTable(TableSettings, Splits):
    """A table of models trained on one direction."""

    direction: Direction
    """Source and target language."""

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return self.dev, *self.test

    def trained_on(self, train: RowCorpora) -> Self:
        by_direction = _corpora_by_direction(train, [self.direction])
        return self.with_changes(train=by_direction[self.direction])


class Slice(Settings):
    """A training set with schedules of its own."""

    train: Names
    """Training corpora."""
    translator: Changes = Changes()
    """How its translators differ from the study's."""
    language_model: Changes = Changes()
    """How its teachers differ from the study's."""


class Adaptation(Settings):
    """A stored or public model to finetune. Either language may be new to it."""

    model: str
    """Its folder, from the study file: one of ours, or one that `pbdmt import` made. Or a public
    model, as `hf:NAME@REVISION` or `hf:FOLDER`."""
    new_languages: Annotated[tuple[Language, ...], one_or_many] = ()
    """The direction's languages that a public model lacks, and for which it gets new subwords."""
    trim: bool | None = None
    """Drop the pieces that the corpus does not need. By default, only from a public model."""
    finetuning: Changes = Changes()
    """How finetuning differs from the parent's network and the study's `translator.training`."""


class MultilingualTable(TableSettings):
    """A table of the multilingual models."""

    test: dict[Direction, Names] = Field(min_length=1)
    """Test corpora of each direction."""

    tests_multilingual_models = True

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return tuple(name for names in self.test.values() for name in names)


class DirectionsTable(TableSettings):
    """A table with bilingual models for each of several directions."""

    directions: dict[Direction, Splits] = Field(min_length=1)
    """Each direction gets models of its own."""

    @property
    def test_sets(self) -> dict[str, tuple[str, ...]]:
        return {direction: splits.test for direction, splits in self.directions.items()}

    @property
    def evaluated_on(self) -> tuple[str, ...]:
        return corpora_evaluated_in(self.directions.values())

    def trained_on(self, train: RowCorpora) -> Self:
        directions = dict(self.directions)
        for direction, names in _corpora_by_direction(train, list(directions)).items():
            directions[direction] = directions[direction].with_changes(train=names)
        return self.with_changes(directions=directions)


class FinetuneTable(DirectionsTable):
    """A table of multilingual models, finetuned on single directions."""

    finetuning: Changes = Changes()
    """How finetuning differs from the parents' training."""
    direct: Changes = Changes()
    """How Direct, the row without a parent, differs from `multilingual.bilingual`."""


class Child(Splits):
    """The corpora of a low-resource direction, and its parent."""

    parent: Direction
    """A pair under `transfer.parents`, either way round. Where it shares a side with the child,
    the transfer is shared-target or shared-source."""


class TransferTable(BilingualTable, Child):
    """A table of transfer to one direction."""

    direction: Direction
    """The child's source and target language."""


class Tables(Settings):
    """The tables to make. The numbers are the PBD paper's."""

    # `experiments.discovery` derives the class that has a key for each table.

    def requested(self) -> dict[str, TableSettings]:
        """Return the settings of the tables that the study asks for, in the tables' order."""
        return {name: settings for name, settings in self if settings is not None}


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
