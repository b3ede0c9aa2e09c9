"""What an experiment returns: a table's rows, columns and claims."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pbdmt.errors import unknown
from pbdmt.study.base import Candidates, Ref, Settings, Source, sides, slug
from pbdmt.study.model_settings import Decoding
from pbdmt.study.settings.metrics import MetricChoice
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.specs.translations import Hop
from pbdmt.study.table_settings import LatexSettings


class Column(NamedTuple):
    test_set: str
    direction: str

    @property
    def file_name(self) -> str:
        """The test set's name, without the spaces that a published column's label may have."""
        return re.sub(r"[^\w.-]+", "-", self.test_set)

    @property
    def key(self) -> str:
        return f"{self.file_name}.{self.direction}"

    @property
    def label(self) -> str:
        return f"{self.test_set} {self.direction}".strip()

    @property
    def target_language(self) -> str:
        return sides(self.direction)[1]


AVERAGE = Column("", "average")
FURTHER_COLUMNS = ("gain", "seeds", "compute")
GLOBAL = "Global"
"""The row of `global_distillation` that is taught at every position."""


def size_label(pairs: int) -> str:
    """The name of a column in a table by the size of the training corpus."""
    return f"{pairs / 1000:.10g}k pairs"


def pairs_of(column: Column) -> int:
    """The number that `size_label` wrote, for the table's figure."""
    return round(1000 * float(column.test_set.removesuffix("k pairs")))


def partial_system(mask_ratio: float) -> str:
    """The name of a row of `global_distillation`, by which its figure finds it."""
    return f"Partial, {100 * mask_ratio:g}%"


LONGEST_SLUG = 170
"""With what is put around it, a file's name then stays under 255 bytes."""


def marked_slug(system: str) -> str:
    """A name for paths: the system's ASCII letters, and a hash that tells it from others."""
    letters = unicodedata.normalize("NFKD", system.casefold()).encode("ascii", "ignore").decode()
    stem = slug(letters)[:60].strip("-") or "row"
    mark = hashlib.sha256(system.encode()).hexdigest()[:6]
    return f"{stem}-{mark}"


def plain_slug(system: str) -> str:
    """A name for paths, without a hash if the system's own letters will do."""
    plain = slug(system)
    fits = plain.isascii() and plain.strip("-") and len(plain) <= LONGEST_SLUG
    return plain if fits else marked_slug(system)


class Row(Settings):
    """One system of a table. Most have one chain for each direction, and one model in a chain."""

    system: str
    chains: dict[str, tuple[Hop, ...]]
    """By `key`, the models that translate, one after another."""
    files: dict[str, tuple[Source, ...]] = {}
    """An outside system's output, by `key`, with a file for each seed. Its chains are empty."""
    uses: tuple[str, ...] = ()
    """The table's `kinds_of_data` that its models depend on. Filled in by planning."""
    tune: Candidates = {}
    seeds: tuple[int, ...] = ()
    """Filled in by planning, like `decoding`. Its chains are those of seed 1."""
    decoding: Decoding = Decoding()
    searches: tuple[Decoding, ...] = ()
    """Others to try beside `decoding`, on the development set."""
    ensemble: tuple[str, ...] = ()
    """The rows whose models it joins. Planning fills in its chains, once theirs are tuned."""
    own_slug: str | None = None
    """For a name whose letters are too many, not ASCII, or those of another row."""

    @property
    def slug(self) -> str:
        return self.own_slug or slug(self.system)

    @property
    def hops(self) -> list[Hop]:
        """The hops of all its chains."""
        return [hop for chain in self.chains.values() for hop in chain]

    @property
    def models(self) -> list[Ref]:
        return [model for hop in self.hops for model in hop.models]

    @property
    def is_trained_here(self) -> bool:
        """Whether it has seeds of ours. A model or a file from outside has none."""
        return not self.files and all(isinstance(model.spec, ModelSpec) for model in self.models)

    @property
    def unified(self) -> bool:
        """Whether one model serves several directions, so that one job translates them all."""
        if len(self.chains) < 2:
            return False
        hops = self.hops
        has_one_model = len(set(self.models)) == 1
        has_one_hop_a_direction = [hop.direction for hop in hops] == list(self.chains)
        return has_one_model and has_one_hop_a_direction

    def key(self, column: Column) -> str:
        """Which chain translates a column: its direction's, unless it has one of its own."""
        return column.key if column.key in self.chains else column.direction

    def translation(self, table: str, chain_key: str, seed: int) -> str:
        """The name of the spec in which this chain translates its test sets."""
        part = "all" if self.unified else chain_key
        return f"{table}.{self.slug}.{part}.seed{seed}"

    def translations(self, table: str, seed: int) -> dict[str, str]:
        """The name of each chain's translation."""
        return {key: self.translation(table, key, seed) for key in self.chains}

    def file(self, column: Column) -> str:
        """A column's file in the folder of its translation."""
        if self.unified:
            return f"{column.direction}/{column.file_name}.txt"
        return f"{column.file_name}.txt"


def row_by_directions(system: str, models: Mapping[str, Ref]) -> Row:
    """Make a row in which each direction is translated by the model given for it."""
    chains: dict[str, tuple[Hop, ...]] = {
        direction: (Hop(model=model, direction=direction),) for direction, model in models.items()
    }
    return Row(system=system, chains=chains)


def row_by_columns(system: str, models: Mapping[Column, Ref]) -> Row:
    """A row with a model for each column, for a table in which columns share a direction."""
    chains: dict[str, tuple[Hop, ...]] = {
        column.key: (Hop(model=model, direction=column.direction),)
        for column, model in models.items()
    }
    return Row(system=system, chains=chains)


class Output(NamedTuple):
    """One file of translations: a row's, for one column and at one seed."""

    row: Row
    column: Column
    seed: int
    translation: str
    """The name of the spec that writes it."""


class Claim(Settings):
    """That one row scores above another, on average over the table's columns."""

    text: str
    better: str
    worse: str
    into: str | None = None
    """Or that its lead is larger into this language than out of it."""
    columns: tuple[Column, ...] = ()
    """Or on average over these columns alone."""
    source: Literal["published", "ours"] = "ours"
    """Whether the paper or the talk says so, or only we ask."""
    metric: str = "bleu"
    central: bool = False
    """It was singled out before any result, and so is not corrected for the table's others."""
    stated_by_user: bool = False

    @property
    def subject(self) -> tuple[object, ...]:
        """What it compares. Claims with one subject get one verdict."""
        return self.better, self.worse, self.into, self.columns, self.metric


class Table(Settings):
    name: str
    title: str
    caption: str = ""
    remarks: dict[str, tuple[str, ...]] = {}
    """Further sentences of the caption, each with the rows that it needs the table to have."""
    columns: dict[Column, Ref]
    """The corpus that holds each column's source and reference."""
    rows: tuple[Row, ...]
    quoted: dict[str, int] = {}
    """The rows that only show published scores, each with its place among all the rows."""
    claims: tuple[Claim, ...] = ()
    overlap: Ref
    """The count of test lines in the training text."""
    dev_sets: tuple[Ref, ...] = ()
    """The development sets of its rows' models. Filled in by planning."""
    chooses_on: dict[str, Ref] = {}
    """For each direction whose best model is wanted, the development set that decides."""
    searches: tuple[dict[str, Any], ...] = ()
    """Changes to `decoding` that each model of those directions tries there."""
    groups: dict[Column, tuple[Column, ...]] = {}
    """Means that are shown in place of the columns."""
    compound_split: bool = False
    """Also report tokenized BLEU with hyphenated compounds split."""
    metrics: tuple[MetricChoice, ...] = ()
    """The further metrics that the study asks for. Filled in by planning."""
    language_samples: tuple[Ref, ...] = ()
    """Corpora that show what each language looks like. With any, `off_target` is scored."""
    timed: bool = False
    """Also report decoding latency."""
    kinds_of_data: dict[str, tuple[Ref, ...]] = {}
    """Texts by their role, for a grid of which rows use which."""
    latex: LatexSettings = LatexSettings()
    drawn: bool = False
    """It is a figure too."""
    seed_spread: float = 0.5
    """The standard deviation of a row's BLEU between seeds, as far as it is known beforehand."""
    withheld: Literal["pair", "language"] | None = None
    """What must have no parallel text: each column's pair, or even one of its languages."""

    @property
    def summary(self) -> Column:
        """The column on which claims are judged."""
        return AVERAGE if len(self.columns) > 1 else next(iter(self.columns))

    @property
    def means(self) -> dict[Column, tuple[Column, ...]]:
        """The columns that are means of others. The average is never one of groups."""
        means = dict(self.groups)
        if len(self.columns) > 1:
            means[AVERAGE] = tuple(self.columns)
        return means

    @property
    def winners(self) -> dict[str, str]:
        """For each direction whose best model is wanted, that model's name."""
        if len(self.chooses_on) == 1:
            return dict.fromkeys(self.chooses_on, "best")
        return {direction: f"best-{direction}" for direction in self.chooses_on}

    @property
    def corpora(self) -> list[Ref]:
        """All that scoring reads, besides translations."""
        corpora = [*self.columns.values(), *self.language_samples, *self.dev_sets]
        return list(dict.fromkeys(corpora))

    def columns_of(self, row: Row) -> list[Column]:
        """The columns that a row translates. A bilingual row may lack some directions."""
        return [column for column in self.columns if row.key(column) in row.chains]

    def columns_called(self, name: str) -> list[Column]:
        """The columns that a user means by a test set, a direction, or both."""
        columns = [column for column in self.columns if name in (*column, column.key, column.label)]
        if not columns:
            raise unknown("column", name, [column.key for column in self.columns])
        return columns

    @property
    def shown_columns(self) -> list[Column]:
        """The columns of scores that its grids show."""
        return list(dict.fromkeys([*(self.groups or self.columns), self.summary]))

    @property
    def latex_headings(self) -> list[str]:
        """The headings of the columns that the study chose for its LaTeX."""
        headings = []
        for name in self.latex.columns:
            called = [
                each.label for each in self.shown_columns if name in (*each, each.key, each.label)
            ]
            if not called and name not in FURTHER_COLUMNS:
                known = [column.key.strip(".") for column in self.shown_columns]
                raise unknown("column", name, [*known, *FURTHER_COLUMNS])
            headings += called or [name]
        return list(dict.fromkeys(headings))

    def columns_into(self, language: str) -> list[Column]:
        return [column for column in self.columns if column.target_language == language]

    def columns_out_of(self, language: str) -> list[Column]:
        return [column for column in self.columns if sides(column.direction)[0] == language]

    def outputs(self) -> Iterator[Output]:
        for row in self.rows:
            for column in self.columns_of(row):
                for seed in row.seeds:
                    translation = row.translation(self.name, row.key(column), seed)
                    yield Output(row, column, seed, translation)

    def slug_of(self, system: str) -> str:
        """The slug of a row, or of a recorded one that the study no longer has."""
        for row in self.rows:
            if row.system == system:
                return row.slug
        return plain_slug(system)

    def translation_path(self, system: str, column: Column, seed: int) -> Path:
        """Where users find an output, under `translations/`."""
        return Path(self.name, self.slug_of(system), f"{column.key}.seed{seed}.txt")
