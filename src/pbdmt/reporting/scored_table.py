"""A table with its results: its scores averaged over seeds, and pivoted into grids."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import product
from typing import Any

import pandas as pd

from pbdmt.evaluation.metrics import CLAIM_METRIC, scorers_of
from pbdmt.evaluation.metrics.base import Scorer
from pbdmt.evaluation.published import QuotedCells
from pbdmt.evaluation.runs import RowRun
from pbdmt.evaluation.statistics.results import Results
from pbdmt.evaluation.statistics.scale import scale_of
from pbdmt.evaluation.statistics.scores import LATENCIES
from pbdmt.evaluation.statistics.significance import LEVEL
from pbdmt.reporting.asides import (
    data_use_grid,
    describe_compute,
    hardware_warnings,
    mean_minutes,
    searches_grid,
    trials_grid,
)
from pbdmt.reporting.tables import Cell, Grid, Number, best_cells, in_millions, signed
from pbdmt.study.tables import Column, Table

MISSING = "missing"
UNPUBLISHED = "-"
NOT_KNOWN = "not known"
_CELL = ["metric", "system", "test_set", "direction"]
"""The columns of scores.csv that name a cell. It has one line there for each seed."""


def _over_seeds(scores: pd.DataFrame, cells: Iterable[tuple[str, str, Column]]) -> pd.DataFrame:
    """A line for each of these cells, in their order. One without a score has no seeds and NaNs."""
    summaries = scores.groupby(_CELL, as_index=False).agg(
        mean=("value", "mean"),
        deviation=("value", "std"),
        seeds=("value", "size"),
        ci_low=("ci_low", "mean"),
        ci_high=("ci_high", "mean"),
        published=("published", "first"),
    )
    names = [(metric, system, *column) for metric, system, column in cells]
    wanted = pd.DataFrame(names, columns=_CELL).merge(summaries, how="left", on=_CELL)
    return wanted.fillna({"seeds": 0}).astype({"seeds": int})


@dataclass(frozen=True)
class ScoredTable:
    table: Table
    runs: Sequence[RowRun]
    results: Results
    notices: Sequence[str]
    """What a reader must know before trusting the numbers."""
    at_full_size: bool = False
    quoted: QuotedCells = field(default_factory=dict)

    @property
    def systems(self) -> list[str]:
        """The rows' names. A recorded row stays, even if the study no longer lists it."""
        planned = [row.system for row in self.table.rows]
        return list(dict.fromkeys(planned + [run.system for run in self.runs]))

    @property
    def columns(self) -> list[Column]:
        return self.table.shown_columns

    @cached_property
    def scorers(self) -> dict[str, type[Scorer]]:
        return {scorer.name: scorer for scorer in scorers_of(self.table)}

    @cached_property
    def _published(self) -> QuotedCells:
        """The published scores that compare with the measured rows' own."""
        if not self.at_full_size:
            return {}
        return {
            (line.metric, line.system, Column(line.test_set, line.direction)): line.published
            for line in self.results.scores.dropna(subset="published").itertuples()
        }

    @property
    def labels(self) -> dict[str, str]:
        """The metrics that get a grid, and their headings. That of any published scores leads."""
        cells = Counter(metric for metric, _, _ in self.quoted | self._published)
        scorers = sorted(self.scorers.values(), key=lambda scorer: -cells[scorer.name])
        return {scorer.name: scorer.label for scorer in scorers}

    @property
    def leading_metric(self) -> str:
        return next(iter(self.labels))

    @property
    def _labels_beside_bleu(self) -> dict[str, str]:
        scorers = self.scorers.values()
        labels = {scorer.name: scorer.label for scorer in scorers if scorer.stands_beside_bleu}
        return labels | LATENCIES if self.table.timed else labels

    def runs_of(self, system: str) -> list[RowRun]:
        return [run for run in self.runs if run.system == system]

    def minutes(self, system: str) -> dict[str, float]:
        """The mean compute of one of a row's seeds, by kind of device."""
        return mean_minutes(self.runs_of(system))

    def compute(self, system: str) -> str:
        if any(row.system == system and row.files for row in self.table.rows):
            return NOT_KNOWN
        return describe_compute(self.runs_of(system)) or MISSING

    def cells(self, metrics: Iterable[str], columns: Iterable[Column]) -> pd.DataFrame:
        """Each row's `mean`, `deviation`, `seeds` and mean interval, by metric and column."""
        return _over_seeds(self.results.scores, product(metrics, self.systems, columns))

    def _shown(self, cell: Any) -> Number | str:
        if cell.seeds == 0:
            return MISSING
        return Number(
            cell.mean,
            decimals=self.scorers[cell.metric].decimals if cell.metric in self.scorers else 1,
            deviation=cell.deviation if cell.seeds > 1 else None,
            published=cell.published if self.at_full_size and pd.notna(cell.published) else None,
        )

    @cached_property
    def _pivoted(self) -> pd.DataFrame:
        """Every shown cell, indexed by metric and system.

        Its columns are pairs too: `mean` or `shown`, and the label of one of the table's columns.
        """
        scores = self.results.scores
        scales = {scorer.name: scorer.shown_times for scorer in self.scorers.values()}
        scale = scores["metric"].map(scales).astype(float).fillna(1.0)
        scaled = scores.assign(value=scores["value"] * scale)

        metrics = self.labels | self._labels_beside_bleu
        cells = _over_seeds(scaled, product(metrics, self.systems, self.columns))
        cells["shown"] = [self._shown(cell) for cell in cells.itertuples()]
        cells["column"] = (cells["test_set"] + " " + cells["direction"]).str.strip()
        return cells.pivot(index=["metric", "system"], columns="column", values=["mean", "shown"])

    def _quoted_systems(self, metric: str) -> list[str]:
        """The quoted rows that have a published score of this metric."""
        published = {system for its_metric, system, _ in self.quoted if its_metric == metric}
        return [system for system in self.table.quoted if system in published]

    def _shown_systems(self, metric: str) -> list[str]:
        """The rows of one metric's grid, with the quoted ones in their places."""
        systems = self.systems
        for system, place in self.table.quoted.items():
            systems.insert(place, system)
        shown = {*self.systems, *self._quoted_systems(metric)}
        return [system for system in systems if system in shown]

    def _differences(self, metric: str) -> pd.Series:
        """How far each row's summary lies above the first row's, as text."""
        summary = self.table.summary
        ours = self._pivoted.loc[metric]["mean", summary.label].astype(float)
        means = {}
        for system in self._shown_systems(metric):
            if system not in self.table.quoted:
                means[system] = ours[system]
            elif self.at_full_size and (metric, system, summary) in self.quoted:
                means[system] = self.quoted[metric, system, summary]
        baseline = means.pop(next(iter(means)))
        differences = pd.Series(means, dtype=float) - baseline
        return differences.dropna().map(partial(signed, decimals=self.scorers[metric].decimals))

    def _quoted_text(self, metric: str, system: str, column: Column) -> str:
        score = self.quoted.get((metric, system, column))
        return UNPUBLISHED if score is None else str(score)

    def _best_cells(self, metric: str) -> set[Cell]:
        """Quoted scores compete only at full size, since only there do they compare."""
        scorer = self.scorers[metric]
        best = set()
        for number, column in enumerate(self.columns, 1):
            ours = self._pivoted.loc[metric]["mean", column.label].dropna()
            values = {}
            for row, system in enumerate(self._shown_systems(metric)):
                if system in ours:
                    values[row] = float(ours[system])
                elif self.at_full_size and (metric, system, column) in self.quoted:
                    values[row] = self.quoted[metric, system, column]
            best |= best_cells(values, number, scorer.decimals, highest=scorer.higher_is_better)
        return best

    def _significant_cells(self, metric: str) -> set[Cell]:
        leads = self.results.leads
        systems = self._shown_systems(metric)
        cells = set()
        for lead in leads[(leads["metric"] == metric) & (leads["p_value"] < LEVEL)].itertuples():
            column = Column(lead.test_set, lead.direction)
            if column in self.columns:
                cells.add((systems.index(lead.system), 1 + self.columns.index(column)))
        return cells

    def _grid(self, metric: str) -> Grid:
        scorer = self.scorers[metric]
        headings = [column.label for column in self.columns]
        texts = self._pivoted.loc[metric]["shown"][headings].astype(object)
        frame = texts.reindex(self._shown_systems(metric))
        for system in self._quoted_systems(metric):
            for column in self.columns:
                frame.loc[system, column.label] = self._quoted_text(metric, system, column)
        frame[scorer.difference_label] = self._differences(metric)
        if metric == CLAIM_METRIC:
            for other, label in self._labels_beside_bleu.items():
                frame[label] = self._pivoted.loc[other]["shown", self.table.summary.label]
            runs = pd.Series({system: self.runs_of(system) for system in self.systems})
            frame["seeds"] = runs.map(lambda seeds: str(len(seeds)))
            frame["compute"] = pd.Series({system: self.compute(system) for system in self.systems})
        frame = frame.rename(index={system: f"{system} (quoted)" for system in self.table.quoted})
        for system, column in product(self.systems, self.columns):
            if (metric, system, column) in self._published:
                score = self._published[metric, system, column]
                frame.loc[f"{system} (published)", column.label] = str(score)
        rows = [list(row) for row in frame.astype(object).fillna("").itertuples()]
        return Grid(
            header=[scorer.label, *frame.columns],
            rows=rows,
            groups={number: column.test_set for number, column in enumerate(self.columns, 1)},
            best=self._best_cells(metric) if scorer.has_a_best else set(),
            significant=self._significant_cells(metric),
        )

    @cached_property
    def _grids_by_metric(self) -> dict[str, Grid]:
        return {metric: self._grid(metric) for metric in self.labels}

    def grid(self, metric: str) -> Grid:
        return self._grids_by_metric[metric]

    @property
    def trials(self) -> Grid | None:
        return trials_grid(self.table, self.runs)

    @property
    def asides(self) -> list[Grid]:
        grids = data_use_grid(self.table), self.trials, searches_grid(self.runs)
        return [grid for grid in grids if grid]

    @property
    def grids(self) -> list[Grid]:
        return [*self._grids_by_metric.values(), *self.asides]

    @property
    def scale(self) -> str:
        """The training pairs and the parameters of its rows' last models, where they are known."""
        sizes = [
            scale_of(self.table, self.runs, system, [column])
            for system in dict.fromkeys(run.system for run in self.runs)
            for column in self.table.columns
        ]
        terms = []
        kinds = ("{:,}".format, "training pairs"), (in_millions, "parameters")
        for counts, (shown, unit) in zip(zip(*sizes, strict=True), kinds, strict=False):
            known = [count for count in counts if count]
            if known:
                ends = dict.fromkeys([shown(min(known)), shown(max(known))])
                terms.append(f"{' to '.join(ends)} {unit}")
        return ", ".join(terms)

    @property
    def caption(self) -> str:
        return " ".join(filter(None, [self.table.caption, self.method, *self.notices]))

    @property
    def method(self) -> str:
        """How its figures are made."""
        sentences = [
            "BLEU and chrF are sacreBLEU's, cased; tokenized BLEU is of Moses tokens.",
            "Cells are means over seeds, with the standard deviation where there are several.",
            "Compute is for one seed, and includes any teacher and parent.",
        ]
        if self.trials:
            sentences.append("It leaves out the trials.")
        if self.table.timed:
            sentences.append("Latency is compute for one sentence.")
        sentences += hardware_warnings(self.runs)
        if self.at_full_size:
            sentences.append("In brackets: the distance from the published score.")
        if self.quoted:
            sentences.append(
                "Quoted rows are published scores, which we did not measure. They decide no claim."
            )
        return " ".join(sentences)

    @property
    def meaning_of_marks(self) -> str:
        """For the formats that show the best scores, and those that differ significantly."""
        sentences = ["Bold is the best in its column."]
        if len(self.systems) > 1:
            sentences.append(
                f"† marks a difference from {self.systems[0]} at p < {LEVEL}, allowing for the "
                "luck of the test set and of training, and for the number of rows."
            )
        if self.quoted:
            sentences.append("Quoted scores cannot be tested for significance.")
        return " ".join(sentences)

    def signatures(self, metric: str) -> list[str]:
        """The distinct signatures of a metric's scores, without those of means."""
        scores = self.results.scores
        columns = pd.MultiIndex.from_frame(scores[list(Column._fields)])
        is_wanted = (scores["metric"] == metric) & columns.isin(list(self.table.columns))
        return list(scores.loc[is_wanted, "signature"].unique())
