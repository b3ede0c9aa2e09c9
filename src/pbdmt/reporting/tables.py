"""A table's results as grids of text, and those as Markdown, LaTeX and CSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from pbdmt.evaluation.off_target import OFF_TARGET
from pbdmt.evaluation.results import CLAIM_METRIC, LATENCIES, Results, text_metrics
from pbdmt.evaluation.runs import RowRun, unseeded
from pbdmt.files import write_text
from pbdmt.study.tables import Column, Table

MISSING = "missing"
_UNITS = {"cpu": "core-min", "gpu": "GPU-min"}


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]


def signed(value: float) -> str:
    return f"{value:+z.1f}"


def _spread(values: Sequence[float]) -> str:
    if not values:
        return MISSING
    return f"{fmean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")


def _mean_minutes(runs: Sequence[RowRun]) -> dict[str, float]:
    costs = [run.minutes() for run in runs]
    used = {device: [cost[device] for cost in costs if device in cost] for device in _UNITS}
    return {device: fmean(values) for device, values in used.items() if values}


def _compute(runs: Sequence[RowRun]) -> str:
    """Of one seed. Seeds that ran on other kinds of device get a figure of their own."""
    alike: dict[frozenset[str], list[RowRun]] = {}
    for run in runs:
        alike.setdefault(frozenset(run.minutes()), []).append(run)
    means = filter(None, map(_mean_minutes, alike.values()))
    return " or ".join(" + ".join(f"{m[d]:.1f} {_UNITS[d]}" for d in m) for m in means)


@dataclass(frozen=True)
class ScoredTable:
    table: Table
    runs: Sequence[RowRun]
    results: Results
    notices: Sequence[str]
    """What a reader must know before trusting the numbers."""
    at_full_size: bool = False

    @property
    def systems(self) -> list[str]:
        """A recorded row stays, even if the study no longer lists it."""
        planned = [row.system for row in self.table.rows]
        return list(dict.fromkeys(planned + [run.system for run in self.runs]))

    @property
    def columns(self) -> list[Column]:
        """Those that are shown."""
        return list(dict.fromkeys([*(self.table.groups or self.table.columns), self.table.summary]))

    @property
    def labels(self) -> dict[str, str]:
        """The metrics that get a grid."""
        off_target = {OFF_TARGET: "off target, %"} if self.table.language_samples else {}
        return text_metrics(self.table) | off_target

    @property
    def _beside(self) -> dict[str, str]:
        """The metrics whose summary stands beside BLEU."""
        off_target = {OFF_TARGET: self.labels[OFF_TARGET]} if OFF_TARGET in self.labels else {}
        return off_target | (LATENCIES if self.table.timed else {})

    def values(self, system: str, column: Column, metric: str) -> list[float]:
        """One for each seed."""
        cell = system, *column, metric
        return [
            s.value
            for s in self.results.scores
            if (s.system, s.test_set, s.direction, s.metric) == cell
        ]

    def minutes(self, system: str) -> dict[str, float]:
        """The mean compute of one seed, by device, over the seeds that used it."""
        return _mean_minutes([run for run in self.runs if run.system == system])

    def _shown(self, system: str, column: Column, metric: str) -> list[float]:
        return [
            v * (100 if metric == OFF_TARGET else 1) for v in self.values(system, column, metric)
        ]

    def _cell(self, system: str, column: Column, metric: str) -> str:
        cell, values = (system, *column, metric), self._shown(system, column, metric)
        scores = (
            s for s in self.results.scores if (s.system, s.test_set, s.direction, s.metric) == cell
        )
        published = next((score.published for score in scores), None)
        distance = published is not None and self.at_full_size and signed(fmean(values) - published)
        return _spread(values) + (f" ({distance})" if distance else "")

    def _gain(self, system: str, metric: str) -> str:
        own, base = (self._shown(s, self.table.summary, metric) for s in (system, self.systems[0]))
        return (
            signed(fmean(own) - fmean(base)) if own and base and system != self.systems[0] else ""
        )

    def _further(self, system: str) -> list[str]:
        runs = [run for run in self.runs if run.system == system]
        beside = (_spread(self._shown(system, self.table.summary, m)) for m in self._beside)
        return [*beside, str(len(runs)), _compute(runs) or MISSING]

    def grid(self, metric: str) -> Grid:
        main = metric == CLAIM_METRIC
        names = [" ".join(column).strip() for column in self.columns]
        rows = [
            [
                system,
                *(self._cell(system, column, metric) for column in self.columns),
                self._gain(system, metric),
                *(self._further(system) if main else []),
            ]
            for system in self.systems
        ]
        further = [*self._beside.values(), "seeds", "compute"] if main else []
        difference = "change" if metric == OFF_TARGET else "gain"
        return Grid([self.labels[metric], *names, difference, *further], rows)

    @property
    def data_use(self) -> Grid | None:
        if not (kinds := self.table.kinds_of_data):
            return None
        rows = [
            [row.system, *("yes" * (kind in row.uses) for kind in kinds)] for row in self.table.rows
        ]
        return Grid(["data used", *kinds], rows)

    def _owner(self, system: str, model: str) -> str:
        """A row's name, and its part if it has a model for each direction or column."""
        chains = next((row.chains for row in self.table.rows if row.system == system), {})
        parts = [key for key, hops in chains.items() if unseeded(model) == hops[-1].model]
        return f"{system}, {parts[0]}" if len(chains) > len(parts) == 1 else system

    @property
    def trials(self) -> Grid | None:
        """Every row is listed, so that one sees which had none."""
        tried = {run.system: run.trials for run in self.runs}
        if not any(tried.values()):
            return None
        rows = []
        for system, trials in tried.items():
            for t in trials:
                figures = f"{t['bleu']:.1f}", f"{t['loss']:.3f}", "yes" * t["chosen"]
                rows.append([self._owner(system, t["of"]), t["label"], *figures])
            rows += [[system, "not tuned", "", "", ""]] * (not trials)
        return Grid(["trials", "settings", "development BLEU", "log-loss", "chosen"], rows)

    @property
    def asides(self) -> list[Grid]:
        return [grid for grid in (self.data_use, self.trials) if grid]

    @property
    def grids(self) -> list[Grid]:
        return [*map(self.grid, self.labels), *self.asides]

    def _where_unlike(self, used: Callable[[RowRun], set[tuple[str, str]]]) -> str:
        """Which rows had which value, in each group with several. Pairs are (group, value)."""
        pairs = sorted({pair for run in self.runs for pair in used(run)})
        sizes = Counter(group for group, _ in pairs)
        rows = {
            value: dict.fromkeys(run.system for run in self.runs if (group, value) in used(run))
            for group, value in pairs
            if sizes[group] > 1
        }
        return "; ".join(f"{value} ran {', '.join(systems)}" for value, systems in rows.items())

    @property
    def unlike_hardware(self) -> str | None:
        """A warning, if minutes of one unit were measured on several makes of device.

        Virtual machines give CPUs of many ages one name, and there only the precision tells.
        """
        warnings = []
        if where := self._where_unlike(lambda run: run.hardware):
            warnings.append(f"Times from unlike hardware do not compare: {where}.")
        if where := self._where_unlike(
            lambda run: {(name, f"{name} in {precision}") for name, precision in run.precisions}
        ):
            warnings.append(f"Precision differs, and speed with it: {where}.")
        return " ".join(warnings) or None

    @property
    def caption(self) -> str:
        return " ".join(
            [
                *filter(None, [self.table.caption]),
                "BLEU and chrF are sacreBLEU's, cased; tokenized BLEU is of Moses tokens.",
                "Cells are means over seeds, with the standard deviation where there are several.",
                "Compute is for one seed, and includes any teacher and parent.",
                *(["It leaves out the trials."] if self.trials else []),
                *(["Latency is compute for one sentence."] if self.table.timed else []),
                *filter(None, [self.unlike_hardware]),
                *(["In brackets: the distance from the published score."] * self.at_full_size),
                *self.notices,
            ]
        )

    def signatures(self, metric: str) -> list[str]:
        scores = self.results.scores
        own = (
            s.signature
            for s in scores
            if s.metric == metric and (s.test_set, s.direction) in self.table.columns
        )
        return list(dict.fromkeys(own))


def _markdown_text(text: str) -> str:
    return re.sub(
        r"([\\`*\[\]<>|$~]|&(?=#?\w+;)|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(text.split())
    )


def markdown_grid(grid: Grid) -> str:
    rows = [[_markdown_text(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(3, *map(len, cells)) for cells in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    padded = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def markdown(scored: ScoredTable) -> str:
    grids = map(markdown_grid, scored.grids)
    return "\n\n".join([f"# {scored.table.title}", *grids, _markdown_text(scored.caption)]) + "\n"


_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "±": r"$\pm$",
}


def _latex_text(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))


def latex(scored: ScoredTable) -> str:
    lines = [r"% Needs \usepackage{booktabs}.", r"\begin{table*}", r"\centering\footnotesize"]
    for grid in scored.grids:
        header, *rows = (
            " & ".join(map(_latex_text, row)) + r" \\" for row in (grid.header, *grid.rows)
        )
        lines += [r"\begin{tabular}{l" + "r" * (len(grid.header) - 1) + "}", r"\toprule", header]
        lines += [r"\midrule", *rows, r"\bottomrule", r"\end{tabular}\par\medskip"]
    caption = _latex_text(f"{scored.table.title}. {scored.caption}")
    lines += [rf"\caption{{{caption}}}", rf"\label{{tab:{scored.table.name}}}", r"\end{table*}"]
    return "\n".join(lines) + "\n"


def _csv_cell(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"  # or a spreadsheet would take it for a formula
    return round(cell, 8) if isinstance(cell, float) else cell


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _numbers(scored: ScoredTable) -> str:
    """One line for each cell. A missing one has no mean."""
    notes = " ".join(scored.notices)
    rows = []
    for metric in dict.fromkeys([*scored.labels, *(s.metric for s in scored.results.scores)]):
        for system in scored.systems:
            minutes = [scored.minutes(system).get(device) for device in _UNITS]
            for column in [*scored.table.columns, *scored.table.means]:
                values = scored.values(system, column, metric)
                spread = fmean(values) if values else None, stdev(values) if values[1:] else None
                rows.append([system, *column, metric, *spread, len(values), *minutes, notes])
    header = ["system", *Column._fields, "metric", "mean", "deviation", "seeds"]
    return csv_text([*header, "core_minutes", "gpu_minutes", "notes"], rows)


def write_table(scored: ScoredTable, folder: Path) -> None:
    for kind, render in (("md", markdown), ("csv", _numbers), ("tex", latex)):
        write_text(folder / f"{scored.table.name}.{kind}", render(scored))
