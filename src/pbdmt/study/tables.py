"""What an experiment returns: a table's rows, columns and claims."""

from typing import Literal, NamedTuple

from pbdmt.study.base import Ref, Settings, sides, slug
from pbdmt.study.specs import Hop


class Column(NamedTuple):
    test_set: str
    direction: str


AVERAGE = Column("", "average")
GLOBAL = "Global"


def partial_system(mask_ratio: float) -> str:
    """A row of `global_distillation`, whose figure finds it by this name."""
    return f"Partial, {100 * mask_ratio:g}%"


class Row(Settings):
    system: str
    chains: dict[str, tuple[Hop, ...]]
    """For each direction, the models that translate it, one after another."""
    seeds: tuple[int, ...] = ()
    """Filled in by planning."""

    @property
    def unified(self) -> bool:
        """One model serves several directions, so one job translates them all."""
        models = [hop.model for chain in self.chains.values() for hop in chain]
        return len(models) == len(self.chains) > 1 and len(set(models)) == 1

    def translation(self, table: str, direction: str, seed: int) -> str:
        """The name of the spec that translates this direction."""
        return f"{table}.{slug(self.system)}.{'all' if self.unified else direction}.seed{seed}"

    def file(self, column: Column) -> str:
        """A column's file in that spec's folder."""
        return f"{column.direction}/" * self.unified + f"{column.test_set}.txt"


class Claim(Settings):
    """That one row scores above another, on average over the table's columns."""

    text: str
    better: str
    worse: str
    into: str | None = None
    """Or that its lead is larger into this language than out of it."""


class Table(Settings):
    name: str
    title: str
    caption: str
    columns: dict[Column, Ref]
    """The corpus that holds each column's source and reference."""
    rows: tuple[Row, ...]
    claims: tuple[Claim, ...] = ()
    overlap: Ref
    """The count of test lines in the training text."""
    groups: dict[Column, tuple[Column, ...]] = {}
    """Means that are shown in place of the columns."""
    compound_split: bool = False
    """Also report tokenized BLEU with hyphenated compounds split."""
    language_samples: tuple[Ref, ...] = ()
    """Corpora that show what each language looks like. With any, `off_target` is scored."""
    timed: bool = False
    """Also report decoding latency."""
    withheld: Literal["pair", "language"] | None = None
    """What must have no parallel text: each column's pair, or even one of its languages."""

    @property
    def summary(self) -> Column:
        """The column on which claims are judged."""
        return AVERAGE if len(self.columns) > 1 else next(iter(self.columns))

    @property
    def means(self) -> dict[Column, tuple[Column, ...]]:
        """The average is over the columns themselves, never over groups of them."""
        return self.groups | ({AVERAGE: tuple(self.columns)} if len(self.columns) > 1 else {})

    @property
    def corpora(self) -> list[Ref]:
        """All that scoring reads, besides translations."""
        return list(dict.fromkeys([*self.columns.values(), *self.language_samples]))

    def with_language(self, language: str, side: int) -> list[Column]:
        return [column for column in self.columns if sides(column.direction)[side] == language]
