"""mBART's noise (Liu et al. 2020): text infilling, and a line's sentences in any order."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
from numpy.random import Generator

from pbdmt.batching.side import Editor, Side
from pbdmt.corpus.subwords.vocabulary import EOS
from pbdmt.study.noises.infilling import Infilling

Word = list[int]
"""A word's subword ids."""

SENTENCE_ENDS = ".!?。"


def span_lengths(total: int, most: int, mean: float, random: Generator) -> list[int]:
    """At most `most` Poisson draws, the last cut or stretched so that they add up to `total`."""
    ends = random.poisson(mean, most).cumsum()[:-1]
    bounds = [0, *ends[ends < total].tolist(), total]
    return [end - start for start, end in pairwise(bounds)]


def _infilled(
    words: list[Word], settings: Infilling, editor: Editor, random: Generator
) -> list[int]:
    """A line's tokens, with one mask in the place of each span of words."""
    removed = int(settings.ratio * len(words) + random.random())  # it is right on average
    kept = len(words) - removed
    lengths = span_lengths(removed, kept + 1, settings.mean_span, random) if removed else []
    # A span of no words adds a token, so it needs room.
    spare_room = editor.room - 1 - sum(len(word) for word in words)
    if lengths.count(0) > spare_room:
        lengths = [length for length in lengths if length > 0]

    # Each span takes a gap of its own among the kept words, so no two masks meet.
    span_in_gap = dict(zip(random.permutation(kept + 1).tolist(), lengths, strict=False))
    tokens = []
    next_word = 0
    for gap in range(kept + 1):
        if gap in span_in_gap:
            tokens.append(editor.mask)
            next_word += span_in_gap[gap]
        if gap < kept:
            tokens += words[next_word]
            next_word += 1
    return tokens


def _permuted(words: list[Word], editor: Editor, random: Generator) -> list[Word]:
    """A line's sentences in a random order."""
    starts = [0]
    for number, (word, following) in enumerate(pairwise(words), 1):
        ends_in_stop = editor.vocabulary.tokens[word[-1]][-1] in SENTENCE_ENDS
        # A full stop inside a number or an address is followed by no space.
        if ends_in_stop and editor.words.spaced(word[-1], following[0]):
            starts.append(number)
    sentences = [words[start:end] for start, end in pairwise([*starts, len(words)])]
    return [word for number in random.permutation(len(sentences)) for word in sentences[number]]


def _lines(side: Side, editor: Editor, language: str) -> Iterator[list[Word]]:
    """Each line's words, without its end mark."""
    split = editor.split(side, language)
    tokens = side.tokens.tolist()
    words = [tokens[start:end] for start, end in pairwise([*split.starts.tolist(), len(tokens)])]
    for start, end in pairwise([0, *(split.counts + 1).cumsum().tolist()]):
        yield words[start : end - 1]


def infill(
    settings: Infilling,
    editor: Editor,
    x: Side,
    y: Side,
    languages: tuple[str, ...],
    random: Generator,
) -> tuple[Side, Side]:
    """The source is made from the target `y`, all of which is to be written."""
    sources = []
    for words in _lines(y, editor, languages[1]):
        if settings.permute:
            words = _permuted(words, editor, random)
        sources.append([*_infilled(words, settings, editor, random), EOS])
    tokens = np.array(list(chain.from_iterable(sources)))
    lengths = np.array([len(source) for source in sources])
    return Side.plain(tokens, lengths), replace(y, scored=np.ones(len(y.tokens), dtype=bool))
