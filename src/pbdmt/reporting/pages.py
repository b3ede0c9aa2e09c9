"""What both HTML pages share: their templates, and how they show text and intervals."""

import json
import math
import unicodedata
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import jinja2
import regex

from pbdmt import __version__
from pbdmt.evaluation.analysis.traits import LENGTH_RATIO
from pbdmt.evaluation.statistics.significance import RESAMPLES
from pbdmt.reporting.tables import signed

MOST_CHARACTERS = 2000
"""A page quotes only so much of a line."""
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_PIECE = regex.compile(rf"(?V1s)[[\w\u200c\u200d]--[{_UNSPACED}]]+|\s+|\X")
"""A word, a gap, or any other character with its marks."""


def direction(text: str) -> str:
    """Most of its letters decide. A browser asks only the first, which may be in a Latin name."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def shortened(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"


def differing_parts(text: str, other: str) -> list[tuple[str, bool]]:
    """The text in parts, each with whether the other text lacks it."""
    pieces = _PIECE.findall(shortened(text))
    other_pieces = _PIECE.findall(shortened(other))
    matcher = SequenceMatcher(str.isspace, pieces, other_pieces, autojunk=False)
    parts = []
    for change, start, end, _, _ in matcher.get_opcodes():
        if start < end:
            parts.append(("".join(pieces[start:end]), change != "equal"))
    return parts


class Axis(NamedTuple):
    """A scale on which intervals and curves are drawn."""

    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float], *, zero: bool = True) -> "Axis":
        shown = [*[0.0] * zero, *values]
        margin = 0.06 * (max(shown) - min(shown)) or 1.0
        return cls(min(shown) - margin, max(shown) + margin)

    def ticks(self) -> list[float]:
        """About four round numbers on it."""
        rough = (self.high - self.low) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        return [
            step * n for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        ]

    def percent(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 1)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "signed": signed,
        "pretty": partial(json.dumps, indent=1),
        "thousands": "{:,}".format,
        "direction": direction,
        "shortened": shortened,
        "differing_parts": differing_parts,
    }
    environment.globals |= {
        "resamples": RESAMPLES,
        "version": __version__,
        "Axis": Axis,
        "length_ratio": LENGTH_RATIO,
    }
    return environment


def render_page(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)
