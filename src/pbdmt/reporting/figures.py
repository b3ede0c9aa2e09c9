"""The figures that sum up a study, and the style and files of all figures."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pbdmt.evaluation.results import Finding
from pbdmt.evaluation.runs import Facts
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


def gains(findings: Sequence[Finding]) -> Figure:
    figure = Figure(figsize=(10, 1.4 + 0.34 * len(findings)), layout="constrained")
    axes = figure.subplots()
    if not findings:
        blank(axes, "No claim has results yet.")
        return figure
    rows = range(len(findings))
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.hlines(rows, [f.ci_low for f in findings], [f.ci_high for f in findings], color=BLUE)
    ours = "measured here, with its 95% interval"
    axes.plot([f.measured_delta for f in findings], rows, "o", color=BLUE, label=ours)
    theirs = [
        (f.published_delta, row + 0.2)
        for row, f in enumerate(findings)
        if f.published_delta is not None
    ]
    if theirs:
        label = "published, at the paper's scale"
        axes.plot(*zip(*theirs, strict=True), "D", color=ORANGE, markersize=5, label=label)
    axes.set_yticks(rows, [finding.claim for finding in findings])
    axes.set(xlabel="gain in BLEU", ylim=(len(findings) - 0.4, -0.6))
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def _comparable(facts: Facts) -> dict[str, dict[str, list[dict[str, float]]]]:
    """Validations by model, in groups that share a development set and a kind of loss."""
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
            title = kind if kind == "BERTs" else f"{kind}: {directions}{vocabulary}"
            groups.setdefault(title, {})[name] = points
    return dict(sorted(groups.items()))


def learning_curves(facts: Facts) -> Figure:
    groups = _comparable(facts)
    figure = Figure(figsize=(11, 2.7 * max(1, len(groups))), layout="constrained")
    rows = figure.subplots(max(1, len(groups)), 2, squeeze=False)
    if not groups:
        for axes in rows[0]:
            blank(axes, "None yet.")
    for (title, models), panels in zip(groups.items(), rows, strict=False):
        second = "one_pass_log_loss" if title.startswith("Teachers") else "bleu"
        for axes, measure in zip(panels, ("loss", second), strict=True):
            axes.set(xlabel="updates", ylabel=_MEASURES[measure])
            for number, (name, points) in enumerate(models.items()):
                axes.plot(
                    [point["step"] for point in points],
                    [point.get(measure) for point in points],
                    marker=".",
                    color=f"C{number % 10}",
                    linestyle=("-", "--", ":")[number // 10 % 3],
                    label=name,
                )
        both = any(second in points[0] for points in models.values())
        panels[1].set_visible(both)
        panels[0].set_title(title, fontsize=10, loc="left")
        panels[int(both)].legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)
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
