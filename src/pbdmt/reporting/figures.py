"""The figures that sum up a study, and the style and files of all figures."""

import io
import math
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pbdmt.evaluation.results import Finding
from pbdmt.evaluation.runs import Facts, unseeded
from pbdmt.files import atomic

BLUE, ORANGE = "#1f5fa8", "#c4541b"
_STYLE = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a dollar sign in a row's name is text
    "svg.hashsalt": "pbdmt",  # the same results give the same file
}
_DECODERS = {"masked": "Mask-Predict", "upsampled": "CTC"}
_MEASURES = {
    "loss": "development loss",
    "bleu": "development BLEU, greedy",
    "one_pass_log_loss": "one-pass log-loss",
}


def blank(axes: Axes, message: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, message, ha="center", va="center", color="grey")


def _gains_of_table(axes: Axes, findings: Sequence[Finding]) -> None:
    rows = range(len(findings))
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.hlines(rows, [f.ci_low for f in findings], [f.ci_high for f in findings], color=BLUE)
    ours = "measured here, with its 95% interval"
    axes.plot([f.measured_delta for f in findings], rows, "o", color=BLUE, label=ours)
    theirs = [math.nan if f.published_delta is None else f.published_delta for f in findings]
    label = "published, at the paper's scale"
    axes.plot(theirs, [row + 0.2 for row in rows], "D", color=ORANGE, markersize=5, label=label)
    axes.set_yticks(rows, [finding.claim for finding in findings])
    axes.set_ylim(len(findings) - 0.4, -0.6)
    axes.set_title(findings[0].table, fontsize=10, loc="left", weight="bold")


def gains(findings: Sequence[Finding]) -> Figure:
    """A panel for each table, since their gains differ in size tenfold and more."""
    tables = [list(own) for _, own in groupby(findings, lambda finding: finding.table)]
    inches = 1 + sum(0.65 + 0.25 * len(table) for table in tables)
    figure = Figure(figsize=(10, inches), layout="constrained")
    if not findings:
        blank(figure.subplots(), "No claim has results yet.")
        return figure
    heights = [len(table) + 0.2 for table in tables]
    panels = figure.subplots(len(tables), squeeze=False, height_ratios=heights)[:, 0]
    for axes, table in zip(panels, tables, strict=True):
        _gains_of_table(axes, table)
    panels[-1].set_xlabel("gain in BLEU")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def _comparable(facts: Facts) -> dict[str, dict[str, list[dict[str, float]]]]:
    """Validations by model, in groups that share their data and a kind of loss."""
    groups: dict[str, dict[str, list[dict[str, float]]]] = {}
    for name, made in facts.items():
        if points := made.get("metrics", {}).get("validations"):
            settings = made["provenance"]["settings"]
            directions = ", ".join("-".join(data["languages"]) for data in settings["dev"][:4])
            directions += ", ..." * (len(settings["dev"]) > 4)
            kind = "Teachers" if "divergence" in points[0] else "Translators"
            kind = kind if settings["network"].get("self_distilling", True) else "BERTs"
            kind = _DECODERS.get(settings["network"].get("decoder_input"), kind)
            noise = settings["dev"][0].get("noise")
            kind = f"Pretraining by {noise['kind'].replace('_', ' ')}" if noise else kind
            vocabulary = ", multilingual vocabulary" * settings.get("language_tags", False)
            corpus = settings["data"][0]["tokens"].partition(".")[0]
            title = kind if kind == "BERTs" else f"{kind}: {directions}, on {corpus}{vocabulary}"
            groups.setdefault(title, {})[name] = points
    return dict(sorted(groups.items()))


def learning_curves(facts: Facts) -> Figure:
    groups = _comparable(facts)
    named = [list(dict.fromkeys(map(unseeded, models))) for models in groups.values()]
    heights = [max(2.0, 0.18 * len(names)) for names in named] or [2.0]  # room for each legend
    figure = Figure(figsize=(11, sum(heights) + 0.8 * len(heights)), layout="constrained")
    rows = figure.subplots(len(heights), 2, squeeze=False, height_ratios=heights)
    if not groups:
        for axes in rows[0]:
            blank(axes, "None yet.")
    for (title, models), names, panels in zip(groups.items(), named, rows, strict=False):
        second = "one_pass_log_loss" if title.startswith("Teachers") else "bleu"
        for axes, measure in zip(panels, ("loss", second), strict=True):
            axes.set(xlabel="updates", ylabel=_MEASURES[measure])
            lines = {}
            for name, points in models.items():
                number = names.index(unseeded(name))  # a model's seeds look alike
                (lines[names[number]],) = axes.plot(
                    [point["step"] for point in points],
                    [point.get(measure) for point in points],
                    marker=".",
                    color=f"C{number % 10}",
                    linestyle=("-", "--", ":")[number // 10 % 3],
                )
        both = any(second in points[0] for points in models.values())
        panels[1].set_visible(both)
        panels[0].set_title(title, fontsize=10, loc="left")
        panels[int(both)].legend(
            lines.values(), lines, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8
        )
    return figure


def render(draw: Callable[[], Figure], notices: Sequence[str], stem: Path) -> bytes:
    """Write a figure in both formats, and return its SVG."""
    files = {}
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = draw()
        if notices:
            figure.supxlabel(" ".join(notices), x=0.005, ha="left", color="grey", size=7)
        for kind, metadata in (
            ("svg", {"Date": None, "Creator": None}),
            ("png", {"Software": None}),
        ):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, dpi=130, metadata=metadata)
            files[kind] = buffer.getvalue()
    for kind, content in files.items():
        with atomic(stem.with_suffix(f".{kind}")) as partial:
            partial.write_bytes(content)
    return files["svg"]
