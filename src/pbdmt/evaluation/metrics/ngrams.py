"""The n-gram counts behind BLEU and chrF, for many lines at once.

sacreBLEU builds a dictionary for each line. Here n-grams are numbers, which one sort counts.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

Text = Sequence[Sequence[str]]
"""Lines, each of which is a string of characters or a list of words."""
Counts = NDArray[np.int64]


def lengths(text: Text) -> Counts:
    return np.fromiter(map(len, text), dtype=np.int64, count=len(text))


def totals(text: Text, orders: int) -> Counts:
    """Count each line's n-grams, for n from 1 to `orders`. [lines, orders]"""
    return (lengths(text)[:, None] - np.arange(orders)).clip(min=0)


def _symbols(lines: Text) -> Counts:
    """Number the characters or the words, and lay them end to end."""
    if isinstance(lines[0], str):
        code_points = "".join(map(str, lines)).encode("utf-32-le", "surrogatepass")
        return np.frombuffer(code_points, dtype="<u4").astype(np.int64)
    numbers = defaultdict[str, int](count().__next__)
    return np.fromiter(map(numbers.__getitem__, chain.from_iterable(lines)), dtype=np.int64)


def matches(hypotheses: Text, references: Sequence[Text], orders: int) -> Counts:
    """Count each line's n-grams, each at most as often as one reference has it. [lines, orders]"""
    lines = len(hypotheses)
    texts = 1 + len(references)
    all_lines = list(chain(hypotheses, *references))
    symbols = _symbols(all_lines)
    alphabet = symbols.max(initial=0) + 1
    sizes = lengths(all_lines)

    # These four have an entry for each n-gram. They start with the empty one at each place.
    starts = np.arange(len(symbols))
    line_ends = sizes.cumsum().repeat(sizes)
    text, line = np.divmod(np.arange(len(all_lines)).repeat(sizes), lines)
    ngrams = line  # equal n-grams share a number only within a line

    found = np.zeros((lines, orders), dtype=np.int64)
    for order in range(orders):
        kinds, ngrams = np.unique(ngrams * alphabet + symbols[starts + order], return_inverse=True)
        counts = np.bincount(text * len(kinds) + ngrams, minlength=texts * len(kinds))
        counts = counts.reshape(texts, len(kinds))
        clipped = np.minimum(counts[0], counts[1:].max(axis=0))  # [kinds]
        line_of_kind = np.empty_like(kinds)
        line_of_kind[ngrams] = line
        found[:, order] = np.bincount(line_of_kind, weights=clipped, minlength=lines)

        # Only an n-gram that matches can grow into a longer one that does.
        grows = np.flatnonzero((clipped[ngrams] > 0) & (starts + order + 1 < line_ends))
        starts, line_ends, text, line, ngrams = (
            each[grows] for each in (starts, line_ends, text, line, ngrams)
        )
    return found
