"""PBD's gain over the Transformer against the number of training pairs."""

from matplotlib.figure import Figure

from pbdmt.evaluation.metrics import CLAIM_METRIC
from pbdmt.reporting.figures.base import PaperFigure, column_figure, legend_label
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.study.tables import Claim, pairs_of

_SHIFT = 1.03
"""Each row is moved right by this factor, so that intervals stand side by side."""
_MARGIN = 1.3


def _claims_by_size(scored: ScoredTable) -> list[Claim]:
    """The claims of a gain in BLEU over the first row, at one size. A user's may be of any kind."""
    claims = []
    for claim in scored.table.claims:
        is_gain_in_bleu = claim.worse == scored.systems[0] and claim.metric == CLAIM_METRIC
        if is_gain_in_bleu and len(claim.columns) == 1:
            claims.append(claim)
    return sorted(claims, key=lambda claim: pairs_of(claim.columns[0]))


def draw(scored: ScoredTable) -> Figure:
    figure = column_figure(2.2 + 0.15 * len(scored.systems))
    axes = figure.subplots()
    findings = scored.results.findings.set_index("claim")
    judged = [claim for claim in _claims_by_size(scored) if claim.text in findings.index]
    for number, system in enumerate(scored.systems[1:]):
        claims = [claim for claim in judged if claim.better == system]
        gains = findings.loc[[claim.text for claim in claims]]
        x = [pairs_of(claim.columns[0]) * _SHIFT**number for claim in claims]
        colour = f"C{number}"
        label = legend_label(system, has_results=bool(claims))
        axes.plot(x, gains["measured_delta"], "o-", color=colour, label=label)
        axes.vlines(x, gains["ci_low"], gains["ci_high"], color=colour)

    sizes = [pairs_of(column) for column in scored.table.columns]
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(
        xlim=(min(sizes) / _MARGIN, max(sizes) * _MARGIN),
        xscale="log",
        xlabel="training pairs",
        ylabel="gain in BLEU",
    )
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    figure.legend(loc="outside upper left")
    return figure


GAIN_BY_SIZE = PaperFigure(
    name="gain_by_size",
    title="PBD's gain by the number of pairs",
    caption="Over a Transformer on the same pairs, with as many updates. Bars are 95% intervals.",
    draw=draw,
    needs_table=True,
)
