"""PBD's gain over the Transformer, by the number of pairs and by the teacher's compute."""

from collections.abc import Iterable, Mapping, Sequence

from matplotlib.figure import Figure

from pbdmt.evaluation.metrics import CLAIM_METRIC
from pbdmt.reporting.figures.base import PaperFigure, column_figure, legend_label
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.study.base import Ref
from pbdmt.study.plan import ancestry
from pbdmt.study.specs.costs import cost
from pbdmt.study.specs.models import ModelSpec
from pbdmt.study.tables import Claim, pairs_of

_SHIFT = 1.03
"""Each curve is moved right by this factor, so that intervals stand side by side."""
_MARGIN = 1.3


def _gains_over_first_row(scored: ScoredTable) -> list[Claim]:
    """The claims of a gain in BLEU that have results. A user's may be of any other kind."""
    judged = set(scored.results.findings["claim"])
    return [
        claim
        for claim in scored.table.claims
        if claim.text in judged and (claim.worse, claim.metric) == (scored.systems[0], CLAIM_METRIC)
    ]


def _draw(
    scored: ScoredTable,
    curves: Mapping[str, Mapping[Claim, float]],
    ticks: Mapping[float, str],
    x_label: str,
) -> Figure:
    """Each curve has a label, and the place of each of its claims on a logarithmic axis."""
    figure = column_figure(2.35 + 0.15 * len(curves))
    axes = figure.subplots()
    findings = scored.results.findings.set_index("claim")
    for number, (label, places) in enumerate(curves.items()):
        claims = sorted(places, key=places.__getitem__)
        gains = findings.loc[[claim.text for claim in claims]]
        x = [places[claim] * _SHIFT**number for claim in claims]
        colour = f"C{number}"
        legend = legend_label(label, has_results=bool(claims))
        axes.plot(x, gains["measured_delta"], "o-", color=colour, label=legend)
        axes.vlines(x, gains["ci_low"], gains["ci_high"], color=colour)
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(xscale="log", xlabel=x_label, ylabel="gain in BLEU")
    if ticks:
        axes.set_xlim(min(ticks) / _MARGIN, max(ticks) * _MARGIN)
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.minorticks_off()
    figure.legend(loc="outside upper left")
    return figure


def draw_by_size(scored: ScoredTable) -> Figure:
    curves: dict[str, dict[Claim, float]] = {system: {} for system in scored.systems[1:]}
    for claim in _gains_over_first_row(scored):
        if len(claim.columns) == 1:
            curves[claim.better][claim] = pairs_of(claim.columns[0])
    ticks = {float(pairs): f"{pairs:,}" for pairs in map(pairs_of, scored.table.columns)}
    return _draw(scored, curves, ticks, "training pairs")


def _teachers(models: Sequence[Ref]) -> list[Ref]:
    trained = [ref for ref in ancestry(models) if isinstance(ref.spec, ModelSpec)]
    return [ref for ref in trained if not ref.spec_as(ModelSpec, "model").translates]


def _flops(models: Iterable[Ref]) -> float:
    return sum(cost(model.spec).flops for model in models)


def draw_by_teacher(scored: ScoredTable) -> Figure:
    """Compute is in FLOPs from the settings, since rows may have run on unlike machines."""
    baseline, *students = scored.table.rows
    teachers = {row.system: _flops(_teachers(row.models)) for row in students}
    unit = _flops(baseline.models)
    ratios = {system: flops / unit for system, flops in teachers.items() if flops and unit}
    places = {
        claim: ratios[claim.better]
        for claim in _gains_over_first_row(scored)
        if claim.better in ratios and not claim.columns
    }
    ticks = {ratio: f"{float(f'{ratio:.2g}'):g}" for ratio in ratios.values()}
    return _draw(scored, {"PBD-MT": places}, ticks, "the teacher's FLOPs over the Transformer's")


_CAPTION = "Over a Transformer on the same pairs, with as many updates. Bars are 95% intervals."
GAIN_BY_SIZE = PaperFigure(
    name="gain_by_size",
    title="PBD's gain by the number of pairs",
    caption=_CAPTION,
    draw=draw_by_size,
    needs_table=True,
)
GAIN_BY_TEACHER = PaperFigure(
    name="gain_by_teacher",
    title="PBD's gain by the teacher's compute",
    caption=_CAPTION,
    draw=draw_by_teacher,
    needs_table=True,
)
