"""What all figures share: their declaration, their style and their files."""

import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.text import Text

from pbdmt.files.writing import atomic
from pbdmt.reporting.fonts import fonts_for
from pbdmt.reporting.tables import on_one_line

Probe = Mapping[str, Any]
"""What `training/probes.py` measured of a teacher, for one figure."""

Drawing = Callable[[], Figure]

BLUE = "#1f5fa8"
ORANGE = "#c4541b"

COLUMN_INCHES = 3.03
"""The width of a column in the ACL's style. A figure is drawn at this width, so that a paper need
not shrink its text."""
SMALL = 7
"""In points. No text is smaller."""
_ON_SCREEN = 2
"""The SVG and the PNG of such a figure are this many times as large."""
_PNG_DPI = 130
_CHARACTERS_AN_INCH = 18

_STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a dollar sign in a row's name is text
    "svg.hashsalt": "pbdmt",  # or each file would have new random ids
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_COLUMN_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": SMALL,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
}
_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None},
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}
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
    return wrapped(label if has_results else f"{label}: missing", inches=2.4)


def column_figure(inches_high: float) -> Figure:
    return Figure(figsize=(COLUMN_INCHES, inches_high), layout="constrained")


def wrapped(text: str, inches: float = COLUMN_INCHES) -> str:
    """Break small text into lines of about this width."""
    return fill(text, round(_CHARACTERS_AN_INCH * inches))


def _finish(figure: Figure, notices: Sequence[str]) -> Figure:
    """Put the notices at its foot, find fonts for its text, and lay it out once for all formats."""
    if notices:
        width, height = figure.get_size_inches()
        foot = wrapped(" ".join(notices), width)
        if figure.get_layout_engine():
            figure.set_size_inches(width, height + 0.12 * len(foot.splitlines()))
        figure.supxlabel(foot, x=0.005, ha="left", color="grey", size=SMALL)
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily(fonts_for(on_one_line(text.get_text())))
    engine = figure.get_layout_engine()
    if engine:
        engine.execute(figure)
        figure.set_layout_engine("none")
    return figure


def _write(stem: Path, extension: str, content: bytes) -> None:
    with atomic(stem.with_suffix(f".{extension}")) as partial:
        partial.write_bytes(content)


def _enlarged(svg: bytes, factor: int) -> bytes:
    def times_factor(size: re.Match[bytes]) -> bytes:
        return b'"%gpt"' % (factor * float(size[1]))

    return re.sub(rb'"([\d.]+)pt"', times_factor, svg, count=2)  # its width and its height


def _write_for_screen(figure: Figure, stem: Path, factor: int) -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=factor * _PNG_DPI, metadata=_METADATA["png"])
    _write(stem, "png", png.getvalue())
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata=_METADATA["svg"])
    svg = _enlarged(buffer.getvalue(), factor)
    _write(stem, "svg", svg)
    return svg


def _write_pdf(pages: Iterable[Figure], stem: Path) -> None:
    buffer = io.BytesIO()
    with PdfPages(buffer, metadata=_METADATA["pdf"]) as document:
        for page in pages:
            document.savefig(page)
    _write(stem, "pdf", buffer.getvalue())


def render(draw: Drawing, notices: Sequence[str], stem: Path) -> bytes:
    """Write a figure of a column's width as PDF, SVG and PNG. Returns the SVG."""
    with matplotlib.rc_context(_STYLE | _COLUMN_STYLE):  # type: ignore[arg-type]
        figure = _finish(draw(), notices)
        _write_pdf([figure], stem)
        return _write_for_screen(figure, stem, _ON_SCREEN)


def render_overview(
    draw: Drawing, draw_pages: Callable[[], Iterable[Figure]], notices: Sequence[str], stem: Path
) -> bytes:
    """The same for a figure of many panels. Its PDF has a page of a column's width for each."""
    with matplotlib.rc_context(_STYLE | _COLUMN_STYLE):  # type: ignore[arg-type]
        _write_pdf((_finish(page, notices) for page in draw_pages()), stem)
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        return _write_for_screen(_finish(draw(), notices), stem, factor=1)
