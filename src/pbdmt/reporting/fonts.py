"""Drawing text in any script."""

import logging
import unicodedata
from functools import cache

from matplotlib import font_manager

log = logging.getLogger(__name__)


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (RuntimeError, OSError):  # a bitmap font, or one that has gone since it was listed
        return frozenset()


@cache
def fonts_for(text: str) -> tuple[str, ...]:
    """matplotlib's own font, then as many installed ones as it takes to cover the text."""
    families = ["DejaVu Sans"]
    missing = set(map(ord, text)) - _characters(font_manager.findfont(families[0]))
    if missing:
        # matplotlib lists fonts once and for all, and would not see one installed since.
        for path in set(font_manager.findSystemFonts()) - {
            f.fname for f in font_manager.fontManager.ttflist
        }:
            if not missing.isdisjoint(_characters(path)):
                font_manager.fontManager.addfont(path)
    for font in sorted(
        font_manager.fontManager.ttflist, key=lambda f: ("Sans" not in f.name, f.name)
    ):
        plain = (font.style, font.weight) == ("normal", 400) and "Last Resort" not in font.name
        if missing and plain and (found := missing & _characters(font.fname)):
            families.append(font.name)
            missing -= found
    if missing:
        log.warning(
            "Warning: no installed font has %s, so a figure shows boxes there. Install Noto "
            "(on Debian, fonts-noto-core and fonts-noto-cjk), and run the target `report`.",
            " ".join(map(chr, sorted(missing)[:8])),
        )
    return tuple(dict.fromkeys(families))


def runs_right_to_left(text: str) -> bool:
    strong = (kind for c in text if (kind := unicodedata.bidirectional(c)) in ("L", "R", "AL"))
    return next(strong, "L") != "L"
