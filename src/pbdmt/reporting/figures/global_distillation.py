"""Figure 4 of the paper: the teacher's time and the students' BLEU, by the masked share."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pbdmt.evaluation.metrics import CLAIM_METRIC
from pbdmt.reporting.figures.base import (
    BLUE,
    ORANGE,
    SMALL,
    PaperFigure,
    Probe,
    blank,
    column_figure,
    legend_label,
    wrapped,
)
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.study.tables import GLOBAL, partial_system

_LEVELS = ((GLOBAL, "global", BLUE), ("Transformer", "no distillation", "grey"))
"""The rows that are drawn as horizontal lines, with their labels and colours."""


def _draw_speed(axes: Axes, probe: Probe) -> None:
    masked = probe["masked"]
    one_pass_seconds = probe["one_pass_seconds"]
    names = [f"{100 * timing['ratio']:g}%\nmasked,\n{timing['passes']} passes" for timing in masked]
    seconds = np.array([*(timing["seconds"] for timing in masked), one_pass_seconds])
    bars = axes.bar(
        [*names, "self-\ndistilled,\n1 pass"],
        1e6 * seconds / probe["tokens"],
        color=[ORANGE] * len(masked) + [BLUE],
    )
    axes.bar_label(bars, [f"{factor:.1f}×" for factor in seconds / one_pass_seconds])
    axes.margins(y=0.15)  # for the highest bar's label
    axes.set_ylabel("microseconds a token")
    axes.set_title(
        wrapped(f"{probe['hardware']}, {probe['precision']}", 2.2), fontsize=SMALL, color="grey"
    )


def _draw_quality(axes: Axes, probe: Probe, scored: ScoredTable) -> None:
    if not scored.runs:
        blank(axes, "No student has results yet.")
        return
    bleu = scored.cells([CLAIM_METRIC], [scored.table.summary]).set_index("system")
    ratios = [timing["ratio"] for timing in probe["masked"]]
    percents = [100 * ratio for ratio in ratios]
    partial = bleu.reindex(list(map(partial_system, ratios)))  # a row that is left out gets NaNs
    axes.plot(percents, partial["mean"], "o-", color=ORANGE, label="partial, with its 95% interval")
    axes.vlines(percents, partial["ci_low"], partial["ci_high"], color=ORANGE, linewidth=0.8)

    for system, name, colour in _LEVELS:
        level = bleu["mean"].get(system, np.nan)
        label = legend_label(name, has_results=not np.isnan(level))
        axes.axhline(level, color=colour, linestyle="--", label=label)

    ticks = [
        f"{percent:g}%\nmissing" if np.isnan(mean) else f"{percent:g}%"
        for percent, mean in zip(percents, partial["mean"], strict=True)
    ]
    axes.set_xticks(percents, ticks)
    axes.set(xlabel="positions masked", ylabel="BLEU")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1))


def draw(probe: Probe, scored: ScoredTable) -> Figure:
    figure = column_figure(4.2)
    top, bottom = figure.subplots(2)
    _draw_speed(top, probe)
    _draw_quality(bottom, probe, scored)
    return figure


GLOBAL_DISTILLATION = PaperFigure(
    name="global_distillation",
    title="Global against partial distillation (Figure 4)",
    caption="Above: the teacher's time to give every token a distribution. Below: students that "
    "are taught only at the masks of one pass, against one that is taught everywhere.",
    draw=draw,
    needs_probe=True,
    needs_table=True,
)
