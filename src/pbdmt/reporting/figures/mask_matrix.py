"""Figure 3 of the paper: which tokens each token of the teacher's input attends to."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pbdmt.reporting.figures.base import COLUMN_INCHES, PaperFigure, Probe
from pbdmt.reporting.fonts import fonts_for

_COLOURS = {"hidden": "#e4e4e4", "context": "#8fb8e0", "target": "#7cc18a", "mask": "#f0a35e"}
_INCHES_A_TOKEN = 0.1


def draw(probe: Probe) -> Figure:
    tokens = probe["tokens"]
    # A long sentence needs more than a column, or its tokens would overlap.
    inches = max(COLUMN_INCHES, 1 + _INCHES_A_TOKEN * len(tokens))
    figure = Figure(figsize=(inches, inches + 0.2), layout="constrained")
    axes = figure.subplots()

    # A visible cell has the colour of its key's part of the input.
    parts = list(_COLOURS)
    colour_of_key = [parts.index(part) for part in probe["parts"]]  # [keys]
    cells = np.where(probe["visible"], colour_of_key, parts.index("hidden"))  # [queries, keys]
    colours = ListedColormap(list(_COLOURS.values()))
    axes.pcolormesh(
        cells, cmap=colours, vmin=0, vmax=len(parts) - 1, edgecolors="white", linewidth=0.5
    )

    centres = np.arange(len(tokens)) + 0.5
    fonts = fonts_for("".join(tokens))
    axes.set_xticks(centres, tokens, rotation=90, family=fonts)
    axes.set_yticks(centres, tokens, family=fonts)
    axes.set(xlabel="key", ylabel="query", aspect="equal", ylim=(len(tokens), 0))
    axes.spines[:].set_visible(False)
    in_legend = ("context", "target", "mask", "hidden")
    patches = [Patch(color=_COLOURS[part], label=part) for part in in_legend]
    figure.legend(
        handles=patches,
        loc="outside upper center",
        ncols=len(patches),
        handlelength=1,
        columnspacing=1,
    )
    return figure


MASK_MATRIX = PaperFigure(
    name="mask_matrix",
    title="The contextual mask (Figure 3)",
    caption="The mask that pretraining gives the teacher's attention. A token sees itself and the "
    "context, so a mask never sees its target, nor a target its mask.",
    draw=draw,
    needs_probe=True,
)
