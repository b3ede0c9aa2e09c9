"""Cutting a user's line into sentences to translate, and the text around them that is copied."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import regex
from sentencex import segment

from pbdmt.corpus.text import is_letter, normalise
from pbdmt.decoding.protected import PLACEHOLDER, TAG
from pbdmt.decoding.spelling import Spelling

_LIST_MARK = regex.compile(r"(?:(?:[-*+•·–—>]|#{1,6}|\d{1,3}[.)]|[a-z]\)|\[[ xX]\]) +){1,4}")
_COPIED = regex.compile(f"{TAG.pattern}|{PLACEHOLDER.pattern}", regex.V1)
_DOUBLE_QUOTES = '"“”„«»「」『』'
_ENCLOSING = regex.compile(rf"[{_DOUBLE_QUOTES}()\[\]]|(?<!\w)['‘]|(?<=[.!?])['’]")
_CLOSING = regex.compile(rf"(?:[{_DOUBLE_QUOTES}'’)\]]|</[\w:-]{{1,40}}>)+(?= |$)|[」』”）]+")
_STOP = regex.compile(r"(?<![\w.])(?P<word>\p{L}{2,20}+)\. ++(?=(?P<next>\w{1,30}))")
_VOWEL = regex.compile(r"[^bcdfghjklmnpqrstvwxzбвгджзклмнпрстфхцчшщ]", regex.IGNORECASE)
_ABBREVIATION = regex.compile(
    "al|approx|avv?|c?ca|doc|dott|esp|evtl|ex[ck]l|in[ck]l|gen|im|ing|mevr|prof|rev|sig|sog|ul"
    "|им|проф|ул"
)
"""Those that have a vowel, and that a name or a number often follows."""


class Segment(NamedTuple):
    """The output is `before`, then the translation of `sentence`, and then `after`."""

    before: str
    sentence: str
    """It is empty where there is nothing to translate."""
    after: str


def _cuts(text: str, language: str, spelling: Spelling) -> list[int]:
    """Find where sentences end.

    The library cuts nowhere within quotes or brackets, so it sees none. It also takes words such
    as "me" and "no" for abbreviations, and does not know some real ones.
    """
    masked = _COPIED.sub(lambda part: (" " if part["name"] else "X") * len(part[0]), text)
    masked = _ENCLOSING.sub(" ", masked)
    cuts = set()
    end = 0
    for sentence in filter(None, map(str.strip, segment(language.partition("_")[0], masked))):
        end = masked.find(sentence, end) + len(sentence)
        cuts.add(end)
    for stop in _STOP.finditer(masked):
        word, following = stop["word"], stop["next"]
        if _ABBREVIATION.fullmatch(word.lower()):
            cuts.discard(stop.end("word") + 1)
        elif following[0].isupper() and _VOWEL.search(word):
            is_common = spelling.usual_case(following).islower() and not spelling.is_new(following)
            if word.islower() or is_common or (word.isupper() and following.isupper()):
                cuts.add(stop.end("word") + 1)
    ends = []
    for cut in sorted(cuts):
        closing = _CLOSING.match(text, cut)
        ends.append(closing.end() if closing else cut)
    # Without a space after it, an end mark must be a wide one, or a word must follow.
    inside = (end for end in ends if end < len(text))
    return [
        end
        for end in inside
        if text[end] == " " or text[end].isalpha() or not text[end - 1].isascii()
    ]


def _outer_tags(text: str) -> tuple[int, int]:
    """The lengths of a lone tag at either end, or of two that enclose all the rest."""
    tags = list(TAG.finditer(text)) if "<" in text else []
    first = tags[0].end() if tags and tags[0].start() == 0 else 0
    last = len(tags[-1][0]) if tags and tags[-1].end() == len(text) else 0
    return (first, last) if len(tags) == bool(first) + bool(last) else (0, 0)


def _outer_marks(text: str, marks: str) -> tuple[int, int]:
    """Whether it starts, and whether it ends, with one of these that has no partner inside it."""
    first, last = text[0] in marks, len(text) > 1 and text[-1] in marks
    inside = sum(map(text[first : len(text) - last].count, marks))
    is_outer = inside == 0 or (first != last and inside % 2 == 0)
    return (first, last) if is_outer else (0, 0)


def _outer_single_quotes(text: str) -> tuple[int, int]:
    """Next to a letter, the last may be an apostrophe."""
    first = text[0] in "‘'" and text[1:2].isupper()
    last = len(text) > 1 and text[-1] in "’'" and (first or not text[-2].isalpha())
    return first, last


MOST_LAYERS = 3
"""As in <p>("A sentence.")</p>."""
_LAYERS: tuple[Callable[[str], tuple[int, int]], ...] = (
    lambda text: (text[:2] in ("- ", "– ", "— "), 0),  # a dash before a speaker's turn
    _outer_tags,
    *(partial(_outer_marks, marks=marks) for marks in (_DOUBLE_QUOTES, "()", "[]")),
    _outer_single_quotes,
)


def _edges(text: str, knows: Callable[[str], bool]) -> tuple[int, int]:
    """Find what a sentence is without the marks that enclose it, or it and its neighbours."""
    start, end = 0, len(text)
    for outer in MOST_LAYERS * _LAYERS:
        # Symbols that the model lacks, such as emoji, are carried over too.
        while start < end and (text[start] == " " or _is_foreign_symbol(text[start], knows)):
            start += 1
        while start < end and (text[end - 1] == " " or _is_foreign_symbol(text[end - 1], knows)):
            end -= 1
        if start >= end or (text[start].isalnum() and text[end - 1] in ".!?"):
            break
        first, last = outer(text[start:end])
        start, end = start + first, end - last
    return start, max(start, end)


def _is_foreign_symbol(character: str, knows: Callable[[str], bool]) -> bool:
    return not character.isascii() and not character.isalnum() and not knows(character)


def _segment(text: str, spelling: Spelling) -> Segment:
    def knows(character: str) -> bool:
        return all(map(spelling.knows, spelling.with_known_marks(character)))

    if not any(is_letter(c) and knows(c) for c in _COPIED.sub("", text)):
        return Segment(before=text, sentence="", after="")
    start, end = _edges(text, knows)
    return Segment(text[:start], text[start:end], text[end:])


class Cell(NamedTuple):
    """A line, or a part of one between tabs."""

    before: str
    """Its indentation, and any mark of a list."""
    segments: list[Segment]


def cells(line: str, language: str, spelling: Spelling, *, split: bool) -> Iterator[Cell]:
    """Yield a line's cells, with a segment for each sentence or, without `split`, one for all.

    A model that learned single sentences stops after one, so each must go to it alone.
    """
    if not normalise(line):
        return
    done = 0
    for cell in regex.finditer(r"\S[^\t]*+" if split else r"(?s)\S.*", line):
        text = normalise(cell[0])
        mark = _LIST_MARK.match(text)
        start = mark.end() if mark else 0
        cuts = [start + cut for cut in _cuts(text[start:], language, spelling)] if split else []
        sentences = (text[a:b].strip() for a, b in pairwise([start, *cuts, len(text)]))
        yield Cell(
            line[done : cell.start()] + text[:start],
            [_segment(each, spelling) for each in sentences],
        )
        done = cell.end()
    if "\t" in line[done:]:
        yield Cell(line[done:].rstrip(" \r\n"), [])
