"""The development score of each trial of a tuned row."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pbdmt.evaluation.metrics import LABELS
from pbdmt.reporting.figures.base import BLUE, COLUMN_INCHES, ORANGE, column_figure, wrapped
from pbdmt.study.choosing import deciding_metric

Trials = Sequence[Mapping[str, Any]]

_PANELS_A_ROW = 3


def _draw(axes: Axes, title: str, trials: Trials) -> None:
    metric = deciding_metric(trials)
    colours = [ORANGE if trial["chosen"] else BLUE for trial in trials]
    axes.scatter([trial[metric] for trial in trials], range(len(trials)), s=14, c=colours)
    axes.set_yticks(range(len(trials)), [wrapped(trial["label"], 1.3) for trial in trials])
    axes.set_ylim(len(trials) - 0.5, -0.5)
    axes.margins(x=0.1)
    axes.set_xlabel(f"development {LABELS[metric]};\nthe choice is orange")
    axes.set_title(wrapped(title, 1.4), loc="left")


def _inches_high(trials: Trials) -> float:
    return 1.1 + 0.28 * len(trials)


def draw_trials(tuned: Mapping[str, Trials]) -> Figure:
    columns = min(_PANELS_A_ROW, len(tuned))
    rows = -(-len(tuned) // columns)
    size = 1.4 * COLUMN_INCHES * columns, 1.3 * rows * max(map(_inches_high, tuned.values()))
    figure = Figure(figsize=size, layout="constrained")
    for number, (title, trials) in enumerate(tuned.items(), 1):
        _draw(figure.add_subplot(rows, columns, number), title, trials)
    return figure


def trial_pages(tuned: Mapping[str, Trials]) -> Iterator[Figure]:
    """The same for a paper, with a page for each tuned model."""
    for title, trials in tuned.items():
        figure = column_figure(_inches_high(trials))
        _draw(figure.subplots(), title, trials)
        yield figure
