"""Rows' learning curves, as the coordinates from which a page draws them in its own colours."""

from collections.abc import Sequence
from typing import NamedTuple

from pbdmt.evaluation.facts import validations_of
from pbdmt.reporting.pages import Axis
from pbdmt.reporting.scored_table import ScoredTable
from pbdmt.study.choosing import deciding_metric
from pbdmt.study.tables import Column

_Curve = list[dict[str, float]]
"""A model's validations."""


class Chart(NamedTuple):
    """All places are in percent of the plot, from its lower left corner."""

    column: Column
    metric: str
    lines: dict[str, list[list[tuple[float, float]]]]
    """By a row's name, the points of each seed."""
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]


def _ticks(axis: Axis) -> dict[str, float]:
    return {f"{tick:,.10g}": axis.percent(tick) for tick in axis.ticks()}


def _curves(scored: ScoredTable, system: str, column: Column) -> list[_Curve]:
    """A curve for each seed of a row that has one trained model for this column."""
    models = [run.last_models(scored.table, [column]) for run in scored.runs_of(system)]
    curves = [validations_of(each[0]) for each in models if len(each) == 1]
    return [curve for curve in curves if curve and "bleu" in curve[0]]


def chart_of(scored: ScoredTable, systems: Sequence[str], column: Column) -> Chart | None:
    curves = {system: _curves(scored, system, column) for system in systems}
    points = [point for seeds in curves.values() for curve in seeds for point in curve]
    if not points:
        return None
    metric = deciding_metric(points)

    def score(point: dict[str, float]) -> float:
        return point.get(f"{metric}.{column.direction}", point[metric])

    x = Axis.around(point["step"] for point in points)
    y = Axis.around(map(score, points), zero=False)
    lines = {
        system: [[(x.percent(at["step"]), y.percent(score(at))) for at in curve] for curve in seeds]
        for system, seeds in curves.items()
        if seeds
    }
    return Chart(column, scored.scorers[metric].label, lines, _ticks(x), _ticks(y))
