"""The sources' figures, drawn from tables and from what training/probes.py measured."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import fmean
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch, Rectangle
from matplotlib.textpath import TextToPath

from pbdmt.evaluation.results import CLAIM_METRIC
from pbdmt.reporting.figures import BLUE, ORANGE, blank
from pbdmt.reporting.fonts import fonts_for, runs_right_to_left
from pbdmt.reporting.tables import ScoredTable
from pbdmt.study.tables import GLOBAL, pairs_of, partial_system

Probe = Mapping[str, Any]
_Cell = tuple[float, float, float]

CAPTIONS = {
    "mask_matrix": (
        "The contextual mask (Figure 3)",
        "The mask that pretraining gives the teacher's attention. A token sees itself and the "
        "context, so a mask never sees its target, nor a target its mask.",
    ),
    "global_distillation": (
        "Global against partial distillation (Figure 4)",
        "Left: the teacher's time to give every token a distribution. Right: students that are "
        "taught only at the masks of one pass, against one that is taught everywhere.",
    ),
    "token_probabilities": (
        "The teacher's token probabilities (Figure 5)",
        "One pass with no mask; the sides of a pair see each other. The paper draws a sigmoid, "
        "which a head trained through a softmax may saturate. Students learn the softmax.",
    ),
    "dual_transfer_size": (
        "Dual transfer by the size of the child's corpus",
        "With no pairs, the child is only put together from its parent and its BERT.",
    ),
    "gain_by_size": (
        "PBD's gain by the number of pairs",
        "Over a Transformer on the same pairs, with as many updates. Bars are 95% intervals.",
    ),
    "pretraining": (
        "Pretraining methods: BLEU against compute",
        "The compute is all that went into a row: its parent, any teacher, and its own training.",
    ),
}
_PARTS = {"context": "#8fb8e0", "target": "#7cc18a", "mask": "#f0a35e"}
_LINE_WIDTH, _LINE_HEIGHT, _MARGIN = 500, 21, 30  # in points


def mask_matrix(probe: Probe) -> Figure:
    tokens, visible = probe["tokens"], np.array(probe["visible"])
    side = 2.5 + 0.27 * len(tokens)
    figure = Figure(figsize=(side + 0.8, side), layout="constrained")
    axes = figure.subplots()
    parts = np.array([1 + list(_PARTS).index(part) for part in probe["parts"]])
    colours = ListedColormap(["#e4e4e4", *_PARTS.values()])
    axes.pcolormesh(visible * parts, cmap=colours, vmin=0, vmax=3, edgecolors="white", linewidth=1)
    centres, fonts = np.arange(len(tokens)) + 0.5, fonts_for("".join(tokens))
    axes.set_xticks(centres, tokens, rotation=90, family=fonts)
    axes.set_yticks(centres, tokens, family=fonts)
    axes.set(xlabel="key", ylabel="query", aspect="equal", ylim=(len(tokens), 0))
    axes.spines[:].set_visible(False)
    patches = [
        Patch(color=colour, label=part) for part, colour in {**_PARTS, "hidden": "#e4e4e4"}.items()
    ]
    figure.legend(handles=patches, loc="outside upper center", ncols=4)
    return figure


def _quality(axes: Axes, ratios: Sequence[float], scored: ScoredTable) -> None:
    def cells(system: str, field: str) -> float:
        """The mean over seeds."""
        wanted = system, *scored.table.summary, CLAIM_METRIC
        scores = [
            s
            for s in scored.results.scores
            if (s.system, s.test_set, s.direction, s.metric) == wanted
        ]
        return fmean(getattr(score, field) for score in scores) if scores else np.nan

    if not scored.runs:
        blank(axes, "No student has results yet.")
        return
    value, low, high = (
        np.array([cells(partial_system(ratio), field) for ratio in ratios])
        for field in ("value", "ci_low", "ci_high")
    )
    shares = [100 * ratio for ratio in ratios]
    axes.plot(shares, value, "o-", color=ORANGE, label="partial, with its 95% interval")
    axes.vlines(shares, low, high, color=ORANGE, linewidth=0.8)
    for system, label, colour in (
        (GLOBAL, "global", BLUE),
        ("Transformer", "no distillation", "grey"),
    ):
        missing = np.isnan(level := cells(system, "value"))
        axes.axhline(level, color=colour, linestyle="--", label=label + ": missing" * bool(missing))
    axes.set_xticks(
        shares,
        [f"{s:g}%" + "\nmissing" * bool(np.isnan(v)) for s, v in zip(shares, value, strict=True)],
    )
    axes.set(xlabel="positions masked", ylabel="BLEU")
    axes.legend(fontsize=9, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)


def global_distillation(probe: Probe, scored: ScoredTable) -> Figure:
    figure = Figure(figsize=(10, 3.9), layout="constrained")
    speed, quality = figure.subplots(1, 2)
    masked, once = probe["masked"], probe["one_pass_seconds"]
    names = [f"{100 * m['ratio']:g}% masked,\n{m['passes']} passes" for m in masked]
    seconds = np.array([*(m["seconds"] for m in masked), once])
    bars = speed.bar(
        [*names, "self-distilled,\n1 pass"],
        1e6 * seconds / probe["tokens"],
        color=[ORANGE] * len(masked) + [BLUE],
    )
    speed.bar_label(bars, [f"{factor:.1f}×" for factor in seconds / once])
    speed.set_ylabel("microseconds a token")
    speed.set_title(f"{probe['hardware']}, {probe['precision']}", fontsize=9, color="grey")
    _quality(quality, [m["ratio"] for m in masked], scored)
    return figure


def _cells(sides: Sequence[Probe], font: FontProperties) -> list[list[_Cell]]:
    """Each token's left edge, width and line. Lines wrap, and run as their script does."""
    placed: list[list[_Cell]] = []
    line, ruler = 0.0, TextToPath()
    for side in sides:
        line += 0.5 * bool(side["first"] and placed)
        cells: list[_Cell] = []
        x, mirrored = 0.0, runs_right_to_left("".join(side["tokens"]))
        for token, spaced in zip(side["tokens"], side["spaced"], strict=True):
            width = 4 + ruler.get_text_width_height_descent(token, font, ismath=False)[0]
            x += (5 if spaced else 1) * bool(cells)
            if x + width > _LINE_WIDTH:
                x, line = 0.0, line + 1
            cells.append((_LINE_WIDTH - x - width if mirrored else x, width, line))
            x += width
        placed.append(cells)
        line += 1
    return placed


def token_probabilities(probe: Probe) -> Figure:
    sides, shades = probe["sides"], colormaps["Blues"]
    fonts = fonts_for("".join(token for side in sides for token in side["tokens"]))
    font = FontProperties(family=list(fonts), size=10)
    placed = _cells(sides, font)
    height = _LINE_HEIGHT * (placed[-1][-1][2] + 1)
    # One unit of the axes is one point, so that the measured widths hold.
    size = np.array([_LINE_WIDTH + _MARGIN + 70, 2 * (height + 34) + 16])
    figure = Figure(figsize=tuple(size / 72))
    titles = {
        "sigmoid": "Sigmoid of the token's logit, as in the paper",
        "softmax": "Softmax probability",
    }
    for row, (measure, title) in enumerate(titles.items()):
        corner = np.array([_MARGIN, 22 + (1 - row) * (height + 34)])
        axes = figure.add_axes((*corner / size, *np.array([_LINE_WIDTH, height]) / size))
        axes.set(xlim=(0, _LINE_WIDTH), ylim=(height, 0))
        axes.set_axis_off()
        axes.set_title(title, loc="left", fontsize=10, weight="bold")
        for side, cells in zip(sides, placed, strict=True):
            axes.text(
                -6,
                _LINE_HEIGHT * cells[0][2] + 13,
                side["language"],
                ha="right",
                color="grey",
                size=8,
            )
            for token, p, (x, width, line) in zip(
                side["tokens"], side[measure], cells, strict=True
            ):
                top = _LINE_HEIGHT * line
                axes.add_patch(Rectangle((x, top), width, 18, color=shades(float(p)), linewidth=0))
                axes.text(x + 2, top + 13, token, font=font, color="white" if p > 0.55 else "black")
    scale = figure.add_axes((1 - 50 / size[0], 0.2, 10 / size[0], 0.6))
    figure.colorbar(ScalarMappable(cmap=shades), cax=scale)
    return figure


def dual_transfer_size(scored: ScoredTable) -> Figure:
    figure = Figure(figsize=(6.5, 3.9), layout="constrained")
    axes, columns = figure.subplots(), list(scored.table.columns)
    sizes = list(map(pairs_of, columns))
    for system in scored.systems:
        found = [scored.values(system, column, CLAIM_METRIC) for column in columns]
        label = system + ": missing" * (not any(found))
        axes.plot(
            sizes, [fmean(values) if values else np.nan for values in found], "o-", label=label
        )
    axes.set_xscale("symlog", linthresh=min(size for size in sizes if size), linscale=0.5)
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.set(xlabel="pairs of the child", ylabel="BLEU")
    axes.minorticks_off()
    axes.legend()
    return figure


def pretraining(scored: ScoredTable) -> Figure:
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes, devices = figure.subplots(), {d for run in scored.runs for d in run.minutes()}
    if not scored.runs:
        blank(axes, "No row has results yet.")
        return figure
    for number, system in enumerate(scored.systems):
        bleu = scored.values(system, scored.table.summary, CLAIM_METRIC)
        minutes = [sum(run.minutes().values()) for run in scored.runs if run.system == system]
        point = ([fmean(minutes)], [fmean(bleu)]) if bleu else ([], [])
        axes.plot(
            *point, "os^vD<>PX"[number % 9], markersize=8, label=system + ": missing" * (not bleu)
        )
    axes.set(
        xlabel="core-minutes"
        if devices == {"cpu"}
        else "GPU-minutes"
        if devices == {"gpu"}
        else "minutes of cores and GPUs",
        ylabel="BLEU",
    )
    axes.set_xlim(left=0)
    axes.set_title(fill(scored.unlike_hardware or "", 90), loc="left", color="grey", size=7)
    figure.legend(loc="outside right upper")
    return figure


def gain_by_size(scored: ScoredTable) -> Figure:
    figure = Figure(figsize=(6.5, 3.9), layout="constrained")
    axes, found = figure.subplots(), {finding.claim: finding for finding in scored.results.findings}
    for number, system in enumerate(scored.systems[1:]):
        claims = [c for c in scored.table.claims if c.better == system and c.text in found]
        sizes = [pairs_of(claim.columns[0]) * 1.03**number for claim in claims]  # side by side
        gains = [found[claim.text] for claim in claims]
        label, colour = system + ": missing" * (not claims), f"C{number}"
        axes.plot(sizes, [gain.measured_delta for gain in gains], "o-", color=colour, label=label)
        axes.vlines(sizes, [g.ci_low for g in gains], [g.ci_high for g in gains], color=colour)
    sizes = list(map(pairs_of, scored.table.columns))
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(
        xlim=(min(sizes) / 1.3, max(sizes) * 1.3),
        xscale="log",
        xlabel="training pairs",
        ylabel="gain in BLEU",
    )
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.legend()
    return figure


def drawings(
    probes: Mapping[str, Probe], tables: Sequence[ScoredTable]
) -> dict[str, Callable[[], Figure]]:
    """Those that can be drawn from what is there."""
    scored = {table.table.name: table for table in tables}
    sources: list[tuple[Callable[..., Figure], list[Mapping[str, Any]]]] = [
        (mask_matrix, [probes]),
        (global_distillation, [probes, scored]),
        (token_probabilities, [probes]),
        (dual_transfer_size, [scored]),
        (pretraining, [scored]),
        (gain_by_size, [scored]),
    ]
    return {
        draw.__name__: partial(draw, *(source[draw.__name__] for source in needed))
        for draw, needed in sources
        if all(draw.__name__ in source for source in needed)
    }
