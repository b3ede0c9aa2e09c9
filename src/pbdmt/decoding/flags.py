"""Why a reader should check a translation."""

import math
from collections import Counter
from collections.abc import Iterator

import regex

from pbdmt.corpus.words import WORD, numbers_in
from pbdmt.corpus.writing_systems import length_in_letters
from pbdmt.decoding.spelling import Spelling

LOW_SHARE = 0.25
"""A score is low if only this share of the development set's greedy translations have a lower.
Beam search finds higher scores, so far fewer of its translations do."""
LOW_SCORE = -1.2
"""This is for a model that has noted no such score."""
NEW_SHARE = 0.06
"""This is for a model that has no list of its words."""
BY_CHANCE = 0.01
"""A source is unfamiliar if ordinary text has so many new words no more often than this."""
SHORTEST_RATIO = 0.4
TELLING_LETTERS = 30
FEWEST_COPIED_WORDS = 3

_STUTTER = regex.compile(
    r"(?<!\w)(\w[\w'’-]{0,30}+(?: \w[\w'’-]{0,30}+){0,3}?)(?:,? \1(?!\w))+|(\p{L}{1,8}?)\2{3,}"
)


def _repeats(text: str) -> bool:
    """Whether a phrase comes twice in a row, or a word three times, as few sentences have it."""
    for found in _STUTTER.finditer(text.casefold()):
        unit = found[1] or found[2]
        if not unit.isdigit() and (len(unit) > 3 or len(found[0]) > 2 * len(unit) + 2):
            return True
    return False


def _is_unfamiliar(sentence: str, spelling: Spelling) -> bool:
    if 5 * sum(not spelling.knows(character) for character in sentence) > len(sentence):
        return True
    if spelling.words and len(sentence) > spelling.words.longest:
        return True
    words = WORD.findall(sentence)
    new = sum(map(spelling.is_new, words))
    expected = len(words) * (spelling.words.new_share if spelling.words else NEW_SHARE)
    if new < 2 or new <= expected:
        return False
    # Poisson's chance of so many. Most of the tail is its first term.
    return new * math.log(expected or BY_CHANCE) - expected - math.lgamma(new + 1) < math.log(
        BY_CHANCE
    )


def flags_of(
    source: str, as_given: str, translation: str, is_low: bool, spelling: Spelling
) -> Iterator[str]:
    """`as_given` is the source as the model read it, without what was protected."""
    numbers = Counter(numbers_in(source))  # without any, one in words may become digits
    if numbers and numbers != Counter(numbers_in(translation)):
        yield "number"
    if _repeats(translation) and not _repeats(source):
        yield "repetition"
    if is_low:
        yield "low_score"
    if _is_unfamiliar(as_given, spelling):
        yield "unfamiliar"
    letters = length_in_letters(source)
    if letters >= TELLING_LETTERS and length_in_letters(translation) < SHORTEST_RATIO * letters:
        yield "short"
    words = WORD.findall(as_given.casefold())
    copied = set(WORD.findall(translation.casefold())).issuperset(words)
    if copied and (len(words) >= FEWEST_COPIED_WORDS or (source == translation and len(words) > 1)):
        yield "untranslated"
