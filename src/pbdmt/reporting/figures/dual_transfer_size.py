"""Dual transfer's BLEU against the number of the child's pairs."""

from matplotlib.figure import Figure

from pbdmt.evaluation.metrics import CLAIM_METRIC
from pbdmt.reporting.figures.base import PaperFigure, column_figure, legend_label
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.study.tables import pairs_of


def draw(scored: ScoredTable) -> Figure:
    figure = column_figure(2.2 + 0.15 * len(scored.systems))
    axes = figure.subplots()
    sizes = [pairs_of(column) for column in scored.table.columns]
    cells = scored.cells([CLAIM_METRIC], scored.table.columns)
    for system, bleu in cells.groupby("system", sort=False)["mean"]:
        label = legend_label(system, has_results=bleu.notna().any())
        axes.plot(sizes, bleu, "o-", label=label)
    # The scale is logarithmic, but for a linear part that reaches zero pairs.
    axes.set_xscale("symlog", linthresh=min(size for size in sizes if size), linscale=0.5)
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes], rotation=45, ha="right")
    axes.set(xlabel="pairs of the child", ylabel="BLEU")
    axes.minorticks_off()
    figure.legend(loc="outside upper left")
    return figure


DUAL_TRANSFER_SIZE = PaperFigure(
    name="dual_transfer_size",
    title="Dual transfer by the size of the child's corpus",
    caption="With no pairs, the child is only put together from its parent and its BERT.",
    draw=draw,
    needs_table=True,
)
