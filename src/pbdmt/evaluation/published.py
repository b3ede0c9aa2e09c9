"""The papers' own scores, from config/published.csv."""

import csv
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean

from pbdmt.errors import PbdmtError
from pbdmt.evaluation.metrics import SCORERS, scorers_of
from pbdmt.evaluation.metrics.tokenized_bleu import TokenizedBleu
from pbdmt.files.locations import CONFIG
from pbdmt.study.base import sides
from pbdmt.study.tables import AVERAGE, Column, Table

_OUR_NAMES = {"tokenized BLEU": "tokenized_bleu", "sacreBLEU": "bleu", "BLEU": "bleu"}
"""The talk does not say which BLEU it reports, and mostly not on which test set."""

_PUBLISHED_AS = {scorer.name: scorer.published_as for scorer in SCORERS if scorer.published_as}

_Row = dict[tuple[Column, str], float]
"""A system's published scores, by column and metric."""


QuotedCells = dict[tuple[str, str, Column], float]
"""The scores of a table's quoted rows, by metric, system and column."""


def _condition(column: Column) -> str:
    """What a label such as `10k pairs` or `wmt16 + BT` says, whatever the test set."""
    return column.test_set.rpartition(" + ")[2]


def _is_into_romanian(column: Column) -> bool:
    return column.direction.endswith("-ro")


class Published:
    def __init__(self, path: Path) -> None:
        self._rows: dict[tuple[str, str], _Row] = {}
        self._sources: dict[tuple[str, Column], str] = {}
        self._printed: dict[tuple[str, str], tuple[str, dict[str, dict[Column, float]]]] = {}
        with path.open(encoding="utf-8", newline="") as file:
            for line in csv.DictReader(file):
                column = Column(line["test_set"], line["direction"])
                metric = _OUR_NAMES.get(line["metric"], line["metric"])
                row = self._rows.setdefault((line["table"], line["system"]), {})
                row[column, metric] = float(line["value"])
                self._sources[line["table"], column] = line["source"]
                place = line["source"], line["table"]
                _, systems = self._printed.setdefault(place, (line["metric"], {}))
                systems.setdefault(line["system"], {})[column] = float(line["value"])

    def sources(self, table: Table) -> list[str]:
        """Who published scores on this table's test sets."""
        cells = [(table.name, column) for column in table.columns]
        return list(dict.fromkeys(self._sources[cell] for cell in cells if cell in self._sources))

    def as_printed(self, source: str, table: str) -> tuple[str, dict[str, dict[Column, float]]]:
        """Return the metric of a source's own table, and each system's scores."""
        return self._printed.get((source, table), ("", {}))

    def _row(self, table: str, system: str) -> _Row:
        return self._rows.get((table, system), {})

    def score(self, table: str, system: str, column: Column, metric: str) -> float | None:
        """The published score that ours compares with, if there is one."""
        row = self._row(table, system)
        has_romanian = any(_is_into_romanian(other) for other, _ in row)
        includes_romanian = has_romanian and (column == AVERAGE or _is_into_romanian(column))
        if metric == TokenizedBleu.name and includes_romanian:
            return None  # the papers score Romanian without its diacritics

        metric = _PUBLISHED_AS.get(metric, metric)
        on_unnamed_test_set = row.get((Column("", column.direction), metric))
        return row.get((column, metric), on_unnamed_test_set)

    def score_in(self, table: Table, system: str, column: Column, metric: str) -> float | None:
        """The same, but a published mean is no rival to a mean over other columns."""
        published_columns = {each for each, _ in self._row(table.name, system)} - {AVERAGE}
        has_same_columns = published_columns == set(table.groups or table.columns)
        if column in table.means and not has_same_columns:
            return None
        return self.score(table.name, system, column, metric)

    def quoted_cells(self, table: Table) -> QuotedCells:
        metrics = [scorer.name for scorer in scorers_of(table)]
        cells = {}
        for metric, system in product(metrics, table.quoted):
            for column in [*table.columns, *table.means]:
                score = self.score_in(table, system, column, metric)
                if score is not None:
                    cells[metric, system, column] = score
            row = [(metric, system, column) for column in table.columns]
            if len(row) > 1 and all(cell in cells for cell in row):  # Table 5 gives no average
                average = round(fmean(cells[cell] for cell in row), 2)
                cells.setdefault((metric, system, AVERAGE), average)
        return cells

    def check_quotable(self, table: Table) -> None:
        quotable = {system for _, system, _ in self.quoted_cells(table)}
        for system in table.quoted:
            if system not in quotable:
                raise PbdmtError(
                    f"tables.{table.name}.quoted: {system} has no published score on this table's "
                    "test sets. Train it, or leave it out."
                )

    def gain(
        self,
        table: str,
        better: str,
        worse: str,
        into: str | None = None,
        columns: Sequence[Column] = (),
    ) -> float | None:
        """The mean difference over the cells that both rows have. `Claim` explains the rest."""
        better_row = self._row(table, better)
        worse_row = self._row(table, worse)
        conditions = {_condition(column) for column in columns}
        gains = []
        for cell, score in better_row.items():
            column, _ = cell
            is_claimed = not columns or _condition(column) in conditions
            if cell in worse_row and column != AVERAGE and is_claimed:
                gains.append((*sides(column.direction), score - worse_row[cell]))
        if not gains:
            return None
        if into is None:
            return round(fmean(gain for _, _, gain in gains), 4)

        gains_into = [gain for _, target, gain in gains if target == into]
        gains_out_of = [gain for source, _, gain in gains if source == into]
        if not gains_into or not gains_out_of:
            return None
        return round(fmean(gains_into) - fmean(gains_out_of), 4)


@cache
def published_scores() -> Published:
    return Published(CONFIG / "published.csv")
