"""Inline tags are taken out of a sentence, and put back around the translation of their words."""

from difflib import SequenceMatcher
from itertools import accumulate, permutations
from typing import NamedTuple

import regex

from pbdmt.corpus.words import NUMBER
from pbdmt.decoding.protected import (
    PLACEHOLDER,
    TAG,
    share_before,
    with_insertions,
    word_boundary_near,
)

MOST_SOUGHT = 8
LONGEST_SEARCHED = 1000
"""Beyond so many pairs of tags, or characters of a translation, tags go by position alone."""
LEAST_LIKENESS = 0.5
_UNIT = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\p{M}*|[^\p{P}\s]+(?:[-'’][^\p{P}\s]+)*"
)


class Tag(NamedTuple):
    text: str
    place: int
    """In the sentence without its tags."""


class Tagged:
    """A sentence without its tags, and where they were."""

    def __init__(self, text: str) -> None:
        self.tags: list[Tag] = []
        self.pairs: list[tuple[int, int]] = []
        """The indices of an opening and its closing tag."""
        opened: dict[str, list[int]] = {}
        parts = []
        done = length = 0
        for tag in TAG.finditer(text) if "<" in text else ():
            parts.append(text[done : tag.start()])
            length += tag.start() - done
            done = tag.end()
            same_name = opened.setdefault(tag["name"], [])
            if not tag[0].startswith("</"):
                same_name.append(len(self.tags))
            elif same_name and len(self.pairs) < MOST_SOUGHT:
                self.pairs.append((same_name.pop(), len(self.tags)))
            self.tags.append(Tag(tag[0], length))
            if tag["name"].lower() == "br":  # it parts two words
                parts.append(" ")
                length += 1
        self.text = "".join([*parts, text[done:]])

    @property
    def enclosed(self) -> list[str]:
        """The text within each pair."""
        return [self.text[self.tags[a].place : self.tags[b].place].strip() for a, b in self.pairs]

    def put_back(self, translation: str, enclosed: list[str]) -> str:
        """`enclosed` has the translation of each pair's text on its own."""
        places = [self._by_position(translation, tag) for tag in self.tags]
        for (opening, closing), words in zip(self.pairs, enclosed, strict=True):
            places[opening], places[closing] = _find(
                words, translation, places[opening], places[closing]
            )
        if not self._nest_rightly(places):
            places = [self._by_position(translation, tag) for tag in self.tags]
            places = list(accumulate(places, max))
        places = self._outside_placeholders(translation, places)
        return with_insertions(
            translation, zip(places, (tag.text for tag in self.tags), strict=True)
        )

    def _outside_placeholders(self, translation: str, places: list[int]) -> list[int]:
        around: dict[int, tuple[int, int]] = {}
        for whole in (*NUMBER.finditer(translation), *PLACEHOLDER.finditer(translation)):
            around |= dict.fromkeys(range(whole.start() + 1, whole.end()), whole.span())
        spans = (around.get(place, (place, place)) for place in places)
        closes = (tag.text.startswith("</") for tag in self.tags)
        return [span[is_closing] for span, is_closing in zip(spans, closes, strict=True)]

    def _by_position(self, translation: str, tag: Tag) -> int:
        if tag.place >= len(self.text):
            return len(translation)
        place = word_boundary_near(translation, share_before(self.text, tag.place))
        closes_word = tag.text.startswith("</") and translation[:place].endswith(" ")
        return place - 1 if closes_word else place

    def _nest_rightly(self, places: list[int]) -> bool:
        """Whether two pairs that were apart still are, and one that was within another still is."""
        for (a, b), (c, d) in permutations(self.pairs, 2):
            if a < c and d < b and not places[a] <= places[c] <= places[d] <= places[b]:
                return False
            if b < c and not (places[b] <= places[c] or places[d] < places[a]):
                return False
        return all(places[a] <= places[b] for a, b in self.pairs)


def _find(words: str, translation: str, start: int, end: int) -> tuple[int, int]:
    """Find the stretch of a translation that is most like these words, or else keep this one."""
    wanted = _UNIT.findall(words.casefold())
    if not wanted or len(translation) > LONGEST_SEARCHED:
        return start, end
    units = list(_UNIT.finditer(translation))
    matcher = SequenceMatcher(b="".join(wanted), autojunk=False)
    best = (LEAST_LIKENESS, 0.0), (start, end)
    for first in range(len(units)):
        for count in range(max(1, len(wanted) - 1), min(len(wanted) + 1, len(units) - first) + 1):
            stretch = units[first : first + count]
            matcher.set_seq1("".join(unit[0] for unit in stretch).casefold())
            if matcher.quick_ratio() >= best[0][0]:
                merit = matcher.ratio(), -abs(stretch[0].start() - start)
                best = max(best, (merit, (stretch[0].start(), stretch[-1].end())))
    return best[1]
