"""Every score of a table's runs, each with its bootstrap samples."""

from collections.abc import Callable, Mapping, Sequence, Set
from functools import partial
from pathlib import Path

from pbdmt.evaluation.metrics import CLAIM_METRIC, Metric, scorers_of
from pbdmt.evaluation.runs import RowRun
from pbdmt.evaluation.statistics.intervals import Seeds, Variance, spread_per_bleu, usual_variance
from pbdmt.evaluation.statistics.significance import Estimate, estimate, mean, resamples
from pbdmt.study.tables import Column, Table

BySeed = dict[int, Estimate]

ScoreFolders = Mapping[tuple[str, int, Column], Path]
"""Where the statistics of each system, seed and column are kept."""


def _with_leak_mark(signature: str, leaked_lines: int) -> str:
    return f"{signature}|leaked lines left out:{leaked_lines}" if leaked_lines else signature


class Estimates:
    """`metrics_of` gives a column's metrics, bound to its references.

    `leaked` has the numbers, from 1, of the test lines that are in the training text, which no
    score counts. An output without a folder in `score_folders` is scored from its text.
    Without `computes_costly`, a costly metric counts only where its folder has it already.
    """

    def __init__(
        self,
        table: Table,
        runs: Sequence[RowRun],
        metrics_of: Callable[[Column], Sequence[Metric]],
        leaked: Mapping[Column, Set[int]],
        score_folders: ScoreFolders,
        *,
        computes_costly: bool = True,
    ) -> None:
        self.table = table
        self.scorers = {scorer.name: scorer for scorer in scorers_of(table)}
        self._computes_costly = computes_costly
        self.runs = runs
        self.signatures: dict[tuple[Column, str], str] = {}
        """For each column and metric that has any score."""
        self._leaked = leaked
        self._score_folders = score_folders
        self._estimates: dict[tuple[str, Column, str], BySeed] = {}
        if not runs:
            return
        for column in table.columns:
            self._add_column(column, metrics_of(column))
        for mean_column, columns in table.means.items():
            self._add_mean(mean_column, columns)

    def of(self, system: str, column: Column, metric: str) -> BySeed:
        return self._estimates.get((system, column, metric), {})

    def _add(self, run: RowRun, column: Column, metric: str, score: Estimate) -> None:
        self._estimates.setdefault((run.system, column, metric), {})[run.seed] = score

    def _add_column(self, column: Column, metrics: Sequence[Metric]) -> None:
        leaked = self._leaked.get(column, set())
        counted = [index for index in range(metrics[0].lines) if index + 1 not in leaked]
        if not counted:
            return
        draws = resamples(metrics[0].lines)[:, counted]
        draws[~draws.any(axis=1)] = 1  # a resample of leaked lines alone would have no score
        runs = [run for run in self.runs if column in run.translations]
        for metric in metrics:
            for run in runs:
                folder = self._score_folders.get((run.system, run.seed, column))
                lines = run.translations[column]
                is_put_off = metric.scorer.is_costly and not self._computes_costly
                if is_put_off and not metric.has_stored(lines, folder):
                    continue
                statistics = metric.statistics(lines, folder)
                self._add(run, column, metric.name, estimate(metric, statistics[counted], draws))
            self.signatures[column, metric.name] = _with_leak_mark(metric.signature, len(leaked))

    def _add_mean(self, mean_column: Column, columns: Sequence[Column]) -> None:
        """A run gets a mean only if it has all of these columns."""
        leaked_lines = sum(len(self._leaked.get(column, ())) for column in columns)
        signature = _with_leak_mark("mean of the columns", leaked_lines)
        for scorer in self.scorers.values():
            for run in self.runs:
                cells = [self.of(run.system, column, scorer.name) for column in columns]
                if all(run.seed in cell for cell in cells):
                    score = mean([cell[run.seed] for cell in cells])
                    self._add(run, mean_column, scorer.name, score)
                    self.signatures[mean_column, scorer.name] = signature

    def seeds_by_system(self, figure_of: Callable[[str], BySeed]) -> dict[str, Seeds]:
        """The seeds of some figure, which `figure_of` gives for a system, for all that have it."""
        rows = {}
        for system in dict.fromkeys(run.system for run in self.runs):
            by_seed = figure_of(system)
            if by_seed:
                rows[system] = Seeds(list(by_seed.values()))
        return rows

    def rows(self, column: Column, metric: str) -> dict[str, Seeds]:
        """The seeds of each system that has this score."""
        return self.seeds_by_system(partial(self.of, column=column, metric=metric))

    def usual_variance(self, metric: str, rows: Mapping[str, Seeds], factor: float = 1) -> Variance:
        """The variance between a typical row's seeds, with the stated spread times `factor`."""
        scale = self.scorers[metric].spread_per_bleu or self._measured_spread_per_bleu(metric)
        return usual_variance(self.table.seed_spread * scale * factor, rows.values())

    def _measured_spread_per_bleu(self, metric: str) -> float:
        rows = []
        bleu_rows = []
        for column in self.table.columns:
            in_bleu = self.rows(column, CLAIM_METRIC)
            for system, seeds in self.rows(column, metric).items():
                rows.append(seeds)
                bleu_rows.append(in_bleu[system])
        return spread_per_bleu(rows, bleu_rows)
