"""Drawing text in any script."""

import logging
import unicodedata
from functools import cache

from matplotlib import font_manager

log = logging.getLogger(__name__)

DEFAULT_FAMILY = "DejaVu Sans"
_REGULAR_WEIGHT = 400


@cache
def _characters(path: str) -> frozenset[int]:
    """The code points that a font file has glyphs for."""
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (RuntimeError, OSError):  # a bitmap font, or one that has gone since it was listed
        return frozenset()


def _add_newly_installed_fonts(wanted: set[int]) -> None:
    """matplotlib lists fonts once and for all, and would not see one that was installed since."""
    listed = {font.fname for font in font_manager.fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - listed):
        if wanted & _characters(path):
            font_manager.fontManager.addfont(path)


def _regular_fonts() -> list[font_manager.FontEntry]:
    """Those without serifs come first. "Last Resort" has only a box for each script."""
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal"
        and font.weight == _REGULAR_WEIGHT
        and "Last Resort" not in font.name
    ]
    return sorted(fonts, key=lambda font: ("Sans" not in font.name, font.name))


@cache
def fonts_for(text: str) -> tuple[str, ...]:
    """matplotlib's own font, then as many installed ones as it takes to cover the text."""
    families = [DEFAULT_FAMILY]
    missing = set(map(ord, text)) - _characters(font_manager.findfont(DEFAULT_FAMILY))
    if missing:
        _add_newly_installed_fonts(missing)
    for font in _regular_fonts():
        if not missing:
            break
        covered = missing & _characters(font.fname)
        if covered:
            families.append(font.name)
            missing -= covered
    if missing:
        log.warning(
            "Warning: no installed font has %s, so a figure shows boxes there. Install Noto "
            "(on Debian, fonts-noto-core and fonts-noto-cjk), and run the target `report`.",
            " ".join(map(chr, sorted(missing)[:8])),
        )
    return tuple(dict.fromkeys(families))


def runs_right_to_left(text: str) -> bool:
    """The first character that has a direction decides, as in Unicode's algorithm."""
    for character in text:
        direction = unicodedata.bidirectional(character)
        if direction == "L":
            return False
        if direction in ("R", "AL"):
            return True
    return False
