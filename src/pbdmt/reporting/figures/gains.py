"""Each claim's measured gain, beside the published one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pbdmt.reporting.figures.base import BLUE, ORANGE, column_figure, wrapped

_OURS = "measured here, with its 95% interval"
_PUBLISHED = "published, at the paper's scale"
_CLAIMS_A_PAGE = 14
_LABEL_INCHES = 1.5


def _draw_table(axes: Axes, table: str, findings: pd.DataFrame) -> None:
    y = np.arange(len(findings))
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.hlines(y, findings["ci_low"], findings["ci_high"], color=BLUE)
    axes.plot(findings["measured_delta"], y, "o", color=BLUE, label=_OURS)
    just_below = y + 0.2
    axes.plot(findings["published_delta"], just_below, "D", color=ORANGE, label=_PUBLISHED)
    axes.set_yticks(y, list(findings["claim"]))
    axes.set_ylim(len(findings) - 0.4, -0.6)  # the first claim is at the top
    axes.set_title(table, fontsize="medium", loc="left")


def draw_gains(findings: pd.DataFrame) -> Figure:
    """Each table has its own panel, since their gains differ in size tenfold and more."""
    tables = list(findings.groupby("table", sort=False))
    claims_in_table = [len(group) for _, group in tables]
    inches = 1 + sum(0.65 + 0.25 * claims for claims in claims_in_table)
    figure = Figure(figsize=(10, inches), layout="constrained")
    heights = [claims + 0.2 for claims in claims_in_table]
    panels = figure.subplots(len(tables), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (table, group) in zip(panels, tables, strict=True):
        _draw_table(axes, table, group)
    panels[-1].set_xlabel("gain in BLEU")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def _page(table: str, findings: pd.DataFrame) -> Figure:
    labels = findings["claim"].map(lambda text: wrapped(text, _LABEL_INCHES))
    most_lines = 1 + labels.str.count("\n").max()
    figure = column_figure(1.1 + len(findings) * (0.08 + 0.115 * most_lines))
    axes = figure.subplots()
    _draw_table(axes, table, findings.assign(claim=labels))
    axes.set_xlabel("gain in BLEU")
    figure.legend(loc="outside upper left")
    return figure


def gains_pages(findings: pd.DataFrame) -> Iterator[Figure]:
    """The same for a paper, with a page for each table."""
    for table, group in findings.groupby("table", sort=False):
        for start in range(0, len(group), _CLAIMS_A_PAGE):
            yield _page(table, group.iloc[start : start + _CLAIMS_A_PAGE])
