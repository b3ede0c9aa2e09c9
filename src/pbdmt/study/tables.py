"""What an experiment returns: a table's rows, columns and claims."""

from typing import NamedTuple

from pbdmt.study.base import Settings
from pbdmt.study.specs import Hop, Ref


class Column(NamedTuple):
    test_set: str
    direction: str


AVERAGE = Column("", "average")


class Row(Settings):
    system: str
    chains: dict[str, tuple[Hop, ...]]
    """For each direction, the models that translate it, one after another."""
    seeds: tuple[int, ...] = ()
    """Filled in by planning."""


class Claim(Settings):
    """That one row scores above another, on average over the table's columns."""

    text: str
    better: str
    worse: str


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

    @property
    def summary(self) -> Column:
        """The column on which claims are judged."""
        return AVERAGE if len(self.columns) > 1 else next(iter(self.columns))
