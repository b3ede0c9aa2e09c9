"""Each pretraining method's BLEU against its compute."""

from collections.abc import Sequence
from itertools import cycle
from statistics import fmean

from matplotlib.figure import Figure

from pbdmt.evaluation.metrics import CLAIM_METRIC
from pbdmt.evaluation.runs import RowRun
from pbdmt.reporting.asides import hardware_warnings
from pbdmt.reporting.figures.base import (
    SMALL,
    PaperFigure,
    blank,
    column_figure,
    legend_label,
    wrapped,
)
from pbdmt.reporting.scored_table import ScoredTable

_MARKERS = "os^vD<>PX"


def _unit(runs: Sequence[RowRun]) -> str:
    devices = set[str]().union(*(run.minutes() for run in runs))
    if devices == {"cpu"}:
        return "core-minutes"
    if devices == {"gpu"}:
        return "GPU-minutes"
    return "minutes of cores and GPUs"


def draw(scored: ScoredTable) -> Figure:
    figure = column_figure(2.6 + 0.08 * len(scored.systems))
    axes = figure.subplots()
    if not scored.runs:
        blank(axes, "No row has results yet.")
        return figure
    cells = scored.cells([CLAIM_METRIC], [scored.table.summary])
    outside = [row.system for row in scored.table.rows if row.files]
    cells = cells[~cells["system"].isin(outside)]  # their compute is not known
    for cell, marker in zip(cells.itertuples(), cycle(_MARKERS)):
        has_results = cell.seeds > 0
        minutes = []
        bleu = []
        if has_results:
            minutes = [fmean(sum(run.minutes().values()) for run in scored.runs_of(cell.system))]
            bleu = [cell.mean]
        label = legend_label(cell.system, has_results=has_results)
        axes.plot(minutes, bleu, marker, markersize=5, label=label)
    axes.set(xlabel=_unit(scored.runs), ylabel="BLEU")
    axes.set_xlim(left=0)
    if hardware_warnings(scored.runs):  # the table's caption says which row ran on what
        warning = wrapped("Times are from unlike hardware or precisions.", inches=2.6)
        axes.set_title(warning, loc="right", color="grey", size=SMALL)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


PRETRAINING = PaperFigure(
    name="pretraining",
    title="Pretraining methods: BLEU against compute",
    caption="The compute is all that went into a row: its parent, any teacher, and its own "
    "training.",
    draw=draw,
    needs_table=True,
)
