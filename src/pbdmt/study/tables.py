"""What an experiment returns: a table's rows, columns and claims."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from typing import Literal, NamedTuple

from pbdmt.study.base import Candidates, Ref, Settings, sides, slug
from pbdmt.study.specs import Hop


class Column(NamedTuple):
    test_set: str
    direction: str

    @property
    def file_name(self) -> str:
        """A published column's label may have spaces in it."""
        return re.sub(r"[^\w.-]+", "-", self.test_set)

    @property
    def key(self) -> str:
        return f"{self.file_name}.{self.direction}"


AVERAGE = Column("", "average")
GLOBAL = "Global"


def size_label(pairs: int) -> str:
    """A column of a table by size. Its figure reads the number back, with `pairs_of`."""
    return f"{pairs / 1000:.10g}k pairs"


def partial_system(mask_ratio: float) -> str:
    """A row of `global_distillation`, whose figure finds it by this name."""
    return f"Partial, {100 * mask_ratio:g}%"


LONGEST_SLUG = 170
"""With what is put around it, a file's name then stays under 255 bytes."""


def marked_slug(system: str) -> str:
    """Its ASCII letters, and a hash of the whole name to tell it from others."""
    letters = unicodedata.normalize("NFKD", system.casefold()).encode("ascii", "ignore").decode()
    mark = hashlib.sha256(system.encode()).hexdigest()[:6]
    return f"{slug(letters)[:60].strip('-') or 'row'}-{mark}"


def plain_slug(system: str) -> str:
    plain = slug(system)
    fits = plain.isascii() and plain.strip("-") and len(plain) <= LONGEST_SLUG
    return plain if fits else marked_slug(system)


class Row(Settings):
    system: str
    chains: dict[str, tuple[Hop, ...]]
    """By `key`, the models that translate, one after another."""
    uses: tuple[str, ...] = ()
    """The table's `kinds_of_data` that its models depend on. Filled in by planning."""
    tune: Candidates = {}
    seeds: tuple[int, ...] = ()
    """Filled in by planning."""
    own_slug: str | None = None
    """For a name whose letters are too many, not ASCII, or those of another row."""

    @property
    def slug(self) -> str:
        return self.own_slug or slug(self.system)

    @property
    def unified(self) -> bool:
        """One model serves several directions, so one job translates them all."""
        hops = [hop for chain in self.chains.values() for hop in chain]
        by_direction = [hop.direction for hop in hops] == list(self.chains)
        return by_direction and len(hops) > 1 and len({hop.model for hop in hops}) == 1

    def key(self, column: Column) -> str:
        """Its direction, unless the column has models of its own."""
        return column.key if column.key in self.chains else column.direction

    def translation(self, table: str, direction: str, seed: int) -> str:
        """The name of the spec that translates this direction."""
        return f"{table}.{self.slug}.{'all' if self.unified else direction}.seed{seed}"

    def translations(self, table: str, seed: int) -> dict[str, str]:
        """The name of each chain's translation."""
        return {key: self.translation(table, key, seed) for key in self.chains}

    def file(self, column: Column) -> str:
        """A column's file in that spec's folder."""
        return f"{column.direction}/" * self.unified + f"{column.file_name}.txt"


def pairs_of(column: Column) -> int:
    return round(1000 * float(column.test_set.removesuffix("k pairs")))


def row_by_columns(system: str, models: Mapping[Column, Ref]) -> Row:
    """For a table in which one direction has several models."""
    return Row(
        system=system,
        chains={c.key: (Hop(model=m, direction=c.direction),) for c, m in models.items()},
    )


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


class Table(Settings):
    name: str
    title: str
    caption: str = ""
    remarks: dict[str, tuple[str, ...]] = {}
    """Further sentences of the caption, each with the rows that it needs the table to have."""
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
    kinds_of_data: dict[str, tuple[Ref, ...]] = {}
    """Texts by their role, for a grid of which rows use which."""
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
        """The average is over the columns themselves, never over groups of them."""
        return self.groups | ({AVERAGE: tuple(self.columns)} if len(self.columns) > 1 else {})

    @property
    def corpora(self) -> list[Ref]:
        """All that scoring reads, besides translations."""
        return list(dict.fromkeys([*self.columns.values(), *self.language_samples]))

    def slug_of(self, system: str) -> str:
        """Of a row, or of a recorded one that the study no longer has."""
        return next((row.slug for row in self.rows if row.system == system), plain_slug(system))

    def with_language(self, language: str, side: int) -> list[Column]:
        return [column for column in self.columns if sides(column.direction)[side] == language]
