"""Each model's development figures against its updates."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pbdmt.evaluation.facts import Facts, unseeded, validations_of
from pbdmt.reporting.figures.base import column_figure, wrapped

_Curves = dict[str, list[dict[str, float]]]
"""Each model's validations, by its name."""

_TEACHERS = "Teachers"
_BERTS = "BERTs"
_DECODERS = {"masked": "Mask-Predict", "upsampled": "CTC"}
_AXIS_LABELS = {
    "loss": "development loss",
    "bleu": "development BLEU, greedy",
    "one_pass_log_loss": "one-pass log-loss",
}
_DIRECTIONS_NAMED = 4
_COLOURS = 10
_LINE_STYLES = ("-", "--", ":")
_LEAST_INCHES = 2.0
_INCHES_A_LEGEND_ENTRY = 0.18


def _kind_of_model(settings: dict[str, Any], validation: dict[str, float]) -> str:
    noise = settings["dev"][0].get("noise")
    network = settings["network"]
    if noise:
        return f"Pretraining by {noise['kind'].replace('_', ' ')}"
    if network.get("decoder_input") in _DECODERS:
        return _DECODERS[network["decoder_input"]]
    if not network.get("self_distilling", True):
        return _BERTS
    return _TEACHERS if "divergence" in validation else "Translators"


def _panel_title(settings: dict[str, Any], validation: dict[str, float]) -> str:
    """Models share a title, and so a panel, if they share their data and a kind of loss."""
    kind = _kind_of_model(settings, validation)
    if kind == _BERTS:
        return kind
    directions = ["-".join(data["languages"]) for data in settings["dev"]]
    if len(directions) > _DIRECTIONS_NAMED:
        directions = [*directions[:_DIRECTIONS_NAMED], "..."]
    corpus = settings["data"][0]["tokens"].partition(".")[0]
    title = f"{kind}: {', '.join(directions)}, on {corpus}"
    if settings.get("language_tags"):
        title += ", multilingual vocabulary"
    return title


def _curves_by_title(facts: Facts) -> dict[str, _Curves]:
    groups: dict[str, _Curves] = {}
    for name, job in facts.items():
        validations = validations_of(job)
        if validations:
            title = _panel_title(job["provenance"]["settings"], validations[0])
            groups.setdefault(title, {})[name] = validations
    return dict(sorted(groups.items()))


def _legend_names(curves: _Curves) -> list[str]:
    """A model's seeds look alike, and have one entry."""
    return list(dict.fromkeys(map(unseeded, curves)))


def _plot(axes: Axes, curves: _Curves, measure: str) -> dict[str, Line2D]:
    """Plot one measure of each model. Returns a line for each name in the legend."""
    axes.set(xlabel="updates", ylabel=_AXIS_LABELS[measure])
    names = _legend_names(curves)
    lines = {}
    for model, validations in curves.items():
        name = unseeded(model)
        style, colour = divmod(names.index(name), _COLOURS)
        (lines[name],) = axes.plot(
            [validation["step"] for validation in validations],
            [validation.get(measure, math.nan) for validation in validations],
            marker=".",
            color=f"C{colour}",
            linestyle=_LINE_STYLES[style % len(_LINE_STYLES)],
        )
    return lines


def _quality_measure(title: str, curves: _Curves) -> str | None:
    """What these models were validated by, besides their loss."""
    measure = "one_pass_log_loss" if title.startswith(_TEACHERS) else "bleu"
    is_measured = any(measure in validations[0] for validations in curves.values())
    return measure if is_measured else None


def _draw_group(panels: Sequence[Axes], title: str, curves: _Curves) -> None:
    left, right = panels
    quality = _quality_measure(title, curves)
    lines = _plot(left, curves, "loss")
    if quality:
        _plot(right, curves, quality)
    right.set_visible(quality is not None)
    left.set_title(title, fontsize=10, loc="left")
    last_panel = right if quality else left
    last_panel.legend(lines.values(), lines, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)


def draw_learning_curves(facts: Facts) -> Figure:
    groups = _curves_by_title(facts)
    legends = [_INCHES_A_LEGEND_ENTRY * len(_legend_names(curves)) for curves in groups.values()]
    heights = [max(_LEAST_INCHES, inches) for inches in legends]
    figure = Figure(figsize=(11, sum(heights) + 0.8 * len(heights)), layout="constrained")
    rows = figure.subplots(len(heights), 2, squeeze=False, height_ratios=heights)
    for panels, (title, curves) in zip(rows, groups.items(), strict=True):
        _draw_group(panels, title, curves)
    return figure


def learning_curve_pages(facts: Facts) -> Iterator[Figure]:
    """The same for a paper, with a page for each group: its quality, or else its loss."""
    groups = _curves_by_title(facts)
    for title, curves in groups.items():
        names = [wrapped(name, inches=2.4) for name in _legend_names(curves)]
        legend_lines = sum(len(name.splitlines()) for name in names)
        figure = column_figure(2.2 + 0.15 * legend_lines)
        axes = figure.subplots()
        lines = _plot(axes, curves, _quality_measure(title, curves) or "loss")
        axes.set_title(wrapped(title, inches=2.1), loc="left")
        figure.legend(lines.values(), names, loc="outside upper left")
        yield figure
