"""The papers' own scores, from config/published.csv."""

import csv
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from pbdmt.evaluation.metrics import VARIANTS
from pbdmt.study.base import sides
from pbdmt.study.tables import AVERAGE, Column

_METRICS = {"tokenized BLEU": "tokenized_bleu", "sacreBLEU": "bleu", "BLEU": "bleu"}
"""The talk does not say which BLEU it reports, and mostly not on which test set."""


def _setting(column: Column) -> str:
    """What a label such as `10k pairs` or `wmt16 + BT` says, whatever the test set."""
    return column.test_set.rpartition(" + ")[2]


class Published:
    def __init__(self, path: Path) -> None:
        self._cells: dict[tuple[str, str], dict[tuple[Column, str], float]] = {}
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                cell = (
                    Column(row["test_set"], row["direction"]),
                    _METRICS.get(row["metric"], row["metric"]),
                )
                self._cells.setdefault((row["table"], row["system"]), {})[cell] = float(
                    row["value"]
                )

    def score(self, table: str, system: str, column: Column, metric: str) -> float | None:
        """The papers score Romanian without diacritics, and name no variant of tokenized BLEU."""
        cells = self._cells.get((table, system), {})
        romanian = any(other.direction.endswith("-ro") for other, _ in cells)
        if (
            metric == "tokenized_bleu"
            and romanian
            and (column == AVERAGE or column.direction.endswith("-ro"))
        ):
            return None
        metric = "tokenized_bleu" if metric in VARIANTS else metric
        return cells.get((column, metric), cells.get((Column("", column.direction), metric)))

    def gain(
        self,
        table: str,
        better: str,
        worse: str,
        into: str | None = None,
        columns: Sequence[Column] = (),
    ) -> float | None:
        """The mean difference over the cells that both rows have; for `into`, see `Claim`."""
        first, second = (self._cells.get((table, system), {}) for system in (better, worse))
        gains = [
            (cell[0].direction, first[cell] - second[cell])
            for cell in first
            if cell in second
            and cell[0] != AVERAGE
            and (not columns or _setting(cell[0]) in map(_setting, columns))
        ]
        if into is None:
            return round(fmean(gain for _, gain in gains), 4) if gains else None
        out_of, to = ([g for d, g in gains if sides(d)[side] == into] for side in (0, 1))
        return round(fmean(to) - fmean(out_of), 4) if to and out_of else None
