"""Finding word translations in sentence pairs, with IBM Model 1 in both directions."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pbdmt.corpus.subwords.token_store import Integers, spans
from pbdmt.corpus.text import Row, is_letter

EM_ROUNDS = 8
MAX_WORDS = 40
"""Longer sentences are left out, since a pair takes memory for the product of its lengths."""
MIN_PROBABILITY = 0.2
MIN_EXPECTED_LINKS = 1.5
"""A word pair that was seen only once stays below this."""

NULL_WORD = ""
"""Model 1 puts this in every sentence, for the words that translate nothing. Its id is 0."""

_Floats = NDArray[Any]
"""NumPy's annotations say that `bincount` gives integers, even with weights."""


def _words(line: str) -> list[str]:
    """Return the null word and a line's runs of letters, in lower case as in MUSE."""
    text = line.lower().replace("@@ ", "")  # a release's text is in BPE's subwords
    runs = groupby(text, is_letter)
    return [NULL_WORD, *("".join(run) for is_word, run in runs if is_word)]


class _Text:
    """One language's sentences as word ids, end to end."""

    def __init__(self) -> None:
        self.id_of = {NULL_WORD: 0}
        self.ids: list[int] = []
        self.lengths: list[int] = []

    def add(self, words: list[str]) -> None:
        self.ids += [self.id_of.setdefault(word, len(self.id_of)) for word in words]
        self.lengths.append(len(words))


def _model_one(
    pair_of_link: Integers, position_of_link: Integers, given_of_pair: Integers
) -> tuple[_Floats, _Floats]:
    """Train t(f | e) by EM, and return each word pair's expected links and its probability.

    A link is one way to explain the word f at some position by a word e of the other sentence.
    Each link has its word pair (e, f) and its position, and each word pair has its given word e.
    """
    t = np.ones(len(given_of_pair))  # [pairs]
    for _ in range(EM_ROUNDS):
        # E step: the links of one position share it in proportion to t.
        weight = t[pair_of_link]  # [links]
        posterior = weight / np.bincount(position_of_link, weight)[position_of_link]
        expected_links = np.bincount(pair_of_link, posterior)  # [pairs]
        # M step: normalise over all the words f that each e has.
        t = expected_links / np.bincount(given_of_pair, expected_links)[given_of_pair]
    return expected_links, t


def likely_translations(rows: Iterable[Row]) -> Iterator[tuple[str, str]]:
    """Yield the word pairs that Model 1 finds likely in both directions."""
    source = _Text()
    target = _Text()
    for source_line, target_line in rows:
        source_words = _words(source_line)
        target_words = _words(target_line)
        if max(len(source_words), len(target_words)) <= MAX_WORDS:
            source.add(source_words)
            target.add(target_words)

    # Link every source position i of a sentence with every target position j of its translation.
    source_lengths = np.array(source.lengths, dtype=np.int64)  # [sentences]
    target_lengths = np.array(target.lengths, dtype=np.int64)
    target_starts = target_lengths.cumsum() - target_lengths
    links_of_position = np.repeat(target_lengths, source_lengths)  # [source positions]
    i = np.repeat(np.arange(len(source.ids)), links_of_position)  # [links]
    j = spans(np.repeat(target_starts, source_lengths), links_of_position)

    # Number the distinct word pairs (x, y).
    source_ids = np.array(source.ids, dtype=np.int64)
    target_ids = np.array(target.ids, dtype=np.int64)
    target_types = len(target.id_of)
    codes, pair_of_link = np.unique(
        source_ids[i] * target_types + target_ids[j], return_inverse=True
    )
    x, y = np.divmod(codes, target_types)  # [pairs] each

    # Take the geometric mean of the two directions.
    forward_links, forward_t = _model_one(pair_of_link, j, x)
    backward_links, backward_t = _model_one(pair_of_link, i, y)
    is_likely = np.sqrt(forward_t * backward_t) >= MIN_PROBABILITY
    is_attested = np.sqrt(forward_links * backward_links) >= MIN_EXPECTED_LINKS
    has_no_null_word = (x > 0) & (y > 0)
    kept = is_likely & is_attested & has_no_null_word

    source_word_of = list(source.id_of)
    target_word_of = list(target.id_of)
    for source_id, target_id in zip(x[kept], y[kept], strict=True):
        yield source_word_of[source_id], target_word_of[target_id]
