"""The papers' own scores, from config/published.csv."""

import csv
from pathlib import Path
from statistics import fmean

from pbdmt.study.tables import AVERAGE, Column

_METRICS = {"tokenized BLEU": "tokenized_bleu", "sacreBLEU": "bleu"}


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
        return self._cells.get((table, system), {}).get((column, metric))

    def gain(self, table: str, better: str, worse: str) -> float | None:
        """The mean difference over the cells that both rows have."""
        first, second = (self._cells.get((table, system), {}) for system in (better, worse))
        shared = [
            cell for cell in first if cell in second and cell[0].direction != AVERAGE.direction
        ]
        return round(fmean(first[cell] - second[cell] for cell in shared), 4) if shared else None
