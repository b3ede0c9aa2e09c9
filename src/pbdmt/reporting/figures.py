"""The report's figures."""

import io
from collections.abc import Callable, Sequence
from functools import partial

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pbdmt.evaluation.results import Finding
from pbdmt.evaluation.runs import Facts

_OURS, _THEIRS = "#1f5fa8", "#c4541b"
_STYLE = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a dollar sign in a row's name is text
    "svg.hashsalt": "pbdmt",  # the same results give the same file
}


def _blank(axes: Axes, message: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, message, ha="center", va="center", color="grey")


def gains(findings: Sequence[Finding]) -> Figure:
    figure = Figure(figsize=(9, 1.4 + 0.42 * len(findings)), layout="constrained")
    axes = figure.subplots()
    if not findings:
        _blank(axes, "No claim has results yet.")
        return figure
    rows = range(len(findings))
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.hlines(rows, [f.ci_low for f in findings], [f.ci_high for f in findings], color=_OURS)
    ours = "measured here, with its 95% interval"
    axes.plot([f.measured_delta for f in findings], rows, "o", color=_OURS, label=ours)
    theirs = [
        (f.published_delta, row + 0.2)
        for row, f in enumerate(findings)
        if f.published_delta is not None
    ]
    if theirs:
        label = "published, at the paper's scale"
        axes.plot(*zip(*theirs, strict=True), "D", color=_THEIRS, markersize=5, label=label)
    axes.set_yticks(rows, [finding.claim for finding in findings])
    axes.set(xlabel="gain in BLEU", ylim=(len(findings) - 0.4, -0.6))
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def learning_curves(facts: Facts) -> Figure:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    curves = {name: f["metrics"]["validations"] for name, f in facts.items() if "metrics" in f}
    curves = {name: points for name, points in curves.items() if points}
    translators = {name: points for name, points in curves.items() if "divergence" not in points[0]}
    teachers = {name: points for name, points in curves.items() if name not in translators}
    panels = [
        ("Translators: development log-loss", translators, "loss"),
        ("Translators: development BLEU, greedy", translators, "bleu"),
        ("Teachers: one-pass log-loss", teachers, "one_pass_log_loss"),
    ]
    for axes, (title, models, figure_name) in zip(figure.subplots(1, 3), panels, strict=True):
        axes.set_title(title, fontsize=10)
        axes.set_xlabel("updates")
        for name, points in models.items():
            number = list(curves).index(name)
            axes.plot(
                [point["step"] for point in points],
                [point.get(figure_name) for point in points],
                marker=".",
                color=f"C{number % 10}",
                linestyle=("-", "--", ":")[number // 10 % 3],
                label=None if figure_name == "bleu" else name,
            )
        if not models:
            _blank(axes, "None yet.")
    if curves:
        figure.legend(loc="outside lower center", ncols=3)
    return figure


def _render(draw: Callable[[], Figure], notice: str) -> dict[str, bytes]:
    files = {}
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = draw()
        if notice:
            figure.axes[0].annotate(
                notice, (0.005, 0.005), xycoords="figure fraction", color="grey", size=7
            ).set_in_layout(False)
        for kind, metadata in (
            ("svg", {"Date": None, "Creator": None}),
            ("png", {"Software": None}),
        ):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, dpi=130, metadata=metadata)
            files[kind] = buffer.getvalue()
    return files


def draw_all(findings: Sequence[Finding], facts: Facts, notice: str) -> dict[str, dict[str, bytes]]:
    """Each figure's files, by name and format."""
    drawings = {
        "gains": partial(gains, findings),
        "learning_curves": partial(learning_curves, facts),
    }
    return {name: _render(draw, notice) for name, draw in drawings.items()}
