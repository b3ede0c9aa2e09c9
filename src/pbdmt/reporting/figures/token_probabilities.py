"""Figure 5 of the paper: sentences, with each token shaded by the teacher's probability for it.

Lengths are in points. One unit of the axes is one point too, so that measured widths hold.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from matplotlib.textpath import TextToPath

from pbdmt.reporting.figures.base import COLUMN_INCHES, SMALL, PaperFigure, Probe
from pbdmt.reporting.fonts import fonts_for, runs_right_to_left

_POINTS_AN_INCH = 72
_LEFT_MARGIN = 18
_RIGHT_MARGIN = 2
_LINE_WIDTH = COLUMN_INCHES * _POINTS_AN_INCH - _LEFT_MARGIN - _RIGHT_MARGIN
_LINE_HEIGHT = 13
_TITLE_HEIGHT = 20
_FOOT_HEIGHT = 56  # it holds the colour bar and any notices
_BOX_HEIGHT = 11.5
_BOX_PADDING = 1
_BASELINE = 8.5  # below the top of a box
_WORD_GAP = 3
_SUBWORD_GAP = 0.6

_SHADES = colormaps["Blues"]
_DARK = 0.55
"""Above this probability, a box is so dark that its text is white."""
_TITLES = {
    "sigmoid": "Sigmoid of the logit, as in the paper",
    "softmax": "Softmax probability",
}


class _Box(NamedTuple):
    left: float
    width: float
    top: float


def _lay_out(sides: Sequence[Probe], font: FontProperties) -> list[list[_Box]]:
    """A box for each token of each side. Lines wrap, and run the way that their script does."""
    ruler = TextToPath()
    layout: list[list[_Box]] = []
    top = 0.0
    for side in sides:
        if side["first"] and layout:
            top += _LINE_HEIGHT / 2  # between one sentence pair and the next
        is_mirrored = runs_right_to_left("".join(side["tokens"]))
        boxes: list[_Box] = []
        x = 0.0
        for token, starts_word in zip(side["tokens"], side["spaced"], strict=True):
            text_width, _, _ = ruler.get_text_width_height_descent(token, font, ismath=False)
            width = text_width + 2 * _BOX_PADDING
            if boxes:
                x += _WORD_GAP if starts_word else _SUBWORD_GAP
            if x + width > _LINE_WIDTH:
                x = 0.0
                top += _LINE_HEIGHT
            left = _LINE_WIDTH - x - width if is_mirrored else x
            boxes.append(_Box(left, width, top))
            x += width
        layout.append(boxes)
        top += _LINE_HEIGHT
    return layout


def _draw_side(
    axes: Axes, side: Probe, boxes: Sequence[_Box], measure: str, font: FontProperties
) -> None:
    axes.text(-3, boxes[0].top + _BASELINE, side["language"], ha="right", color="grey", size=SMALL)
    for token, probability, box in zip(side["tokens"], side[measure], boxes, strict=True):
        shade = _SHADES(float(probability))
        ink = "white" if probability > _DARK else "black"
        corner = (box.left, box.top)
        axes.add_patch(Rectangle(corner, box.width, _BOX_HEIGHT, color=shade, linewidth=0))
        axes.text(box.left + _BOX_PADDING, box.top + _BASELINE, token, font=font, color=ink)


def draw(probe: Probe) -> Figure:
    sides = probe["sides"]
    all_text = "".join("".join(side["tokens"]) for side in sides)
    font = FontProperties(family=list(fonts_for(all_text)), size=8)
    layout = _lay_out(sides, font)

    text_height = layout[-1][-1].top + _LINE_HEIGHT
    panel_height = text_height + _TITLE_HEIGHT
    width = _LEFT_MARGIN + _LINE_WIDTH + _RIGHT_MARGIN
    height = len(_TITLES) * panel_height + _FOOT_HEIGHT
    figure = Figure(figsize=(width / _POINTS_AN_INCH, height / _POINTS_AN_INCH))

    for number, (measure, title) in enumerate(_TITLES.items(), 1):
        panels_below = len(_TITLES) - number
        bottom = _FOOT_HEIGHT + panels_below * panel_height
        in_points = np.array([_LEFT_MARGIN, bottom, _LINE_WIDTH, text_height])
        axes = figure.add_axes(tuple(in_points / [width, height, width, height]))
        axes.set(xlim=(0, _LINE_WIDTH), ylim=(text_height, 0))
        axes.set_axis_off()
        axes.set_title(title, loc="left", pad=3)
        for side, boxes in zip(sides, layout, strict=True):
            _draw_side(axes, side, boxes, measure, font)

    colour_bar = figure.add_axes((0.25, (_FOOT_HEIGHT - 10) / height, 0.55, 5 / height))
    figure.colorbar(ScalarMappable(cmap=_SHADES), cax=colour_bar, orientation="horizontal")
    return figure


TOKEN_PROBABILITIES = PaperFigure(
    name="token_probabilities",
    title="The teacher's token probabilities (Figure 5)",
    caption="One pass with no mask; the sides of a pair see each other. The paper draws a sigmoid, "
    "which a head trained through a softmax may saturate. Students learn the softmax.",
    draw=draw,
    needs_probe=True,
)
