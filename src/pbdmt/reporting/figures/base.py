"""What all figures share: their declaration, their style and their files."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pbdmt.files.writing import atomic

Probe = Mapping[str, Any]
"""What `training/probes.py` measured of a teacher, for one figure."""

Drawing = Callable[[], Figure]

BLUE = "#1f5fa8"
ORANGE = "#c4541b"

_STYLE = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a dollar sign in a row's name is text
    "svg.hashsalt": "pbdmt",  # or each file would have new random ids
}
_METADATA = {"svg": {"Date": None, "Creator": None}, "png": {"Software": None}}
"""What each format leaves out, so that the same results give the same file."""


@dataclass(frozen=True, kw_only=True)
class PaperFigure:
    name: str
    """It is also the name of the probe and of the table that it is drawn from."""
    title: str
    caption: str
    draw: Callable[..., Figure]
    """It is called with the probe and then the `ScoredTable`, as far as it needs them."""
    needs_probe: bool = False
    needs_table: bool = False


def blank(axes: Axes, message: str) -> None:
    """Show a message in place of a plot."""
    axes.set_axis_off()
    axes.text(0.5, 0.5, message, ha="center", va="center", color="grey")


def legend_label(label: str, *, has_results: bool) -> str:
    return label if has_results else f"{label}: missing"


def render(draw: Drawing, notices: Sequence[str], stem: Path) -> bytes:
    """Write a figure as SVG and PNG, with the notices at its foot. Returns the SVG."""
    files = {}
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = draw()
        if notices:
            figure.supxlabel(" ".join(notices), x=0.005, ha="left", color="grey", size=7)
        for extension, metadata in _METADATA.items():
            buffer = io.BytesIO()
            figure.savefig(buffer, format=extension, dpi=130, metadata=metadata)
            files[extension] = buffer.getvalue()
    for extension, content in files.items():
        with atomic(stem.with_suffix(f".{extension}")) as partial:
            partial.write_bytes(content)
    return files["svg"]
