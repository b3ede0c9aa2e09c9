"""mBART's noise (Liu et al. 2020): text infilling, and a line's sentences in any order."""

from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
from numpy.random import Generator

from pbdmt.batching.side import Editor, Side
from pbdmt.corpus.vocabulary import EOS
from pbdmt.study.noises import Infilling

_Word = list[int]


def span_lengths(total: int, most: int, mean: float, random: Generator) -> list[int]:
    """At most `most` Poisson draws, the last cut or stretched so that they add up to `total`."""
    ends = random.poisson(mean, most).cumsum()
    return [b - a for a, b in pairwise([0, *ends[:-1][ends[:-1] < total].tolist(), total])]


def _infilled(
    words: list[_Word], settings: Infilling, editor: Editor, random: Generator
) -> list[int]:
    gone = int(settings.ratio * len(words) + random.random())  # right on average
    kept, spare = len(words) - gone, editor.room - 1 - sum(map(len, words))
    lengths = span_lengths(gone, kept + 1, settings.mean_span, random) if gone else []
    if lengths.count(0) > spare:  # a span of no words adds a token
        lengths = [length for length in lengths if length]
    # Each span takes a gap of its own among the kept words, so no two masks meet.
    gaps = dict(zip(random.permutation(kept + 1).tolist(), lengths, strict=False))
    result, place = [], 0
    for gap in range(kept + 1):
        result += [editor.mask] * (gap in gaps)
        place += gaps.get(gap, 0) + 1
        result += chain(*words[place - 1 : place])
    return result


def _permuted(words: list[_Word], editor: Editor, random: Generator) -> list[_Word]:
    pieces = editor.vocabulary.tokens
    ends = [n for n, word in enumerate(words[:-1], 1) if pieces[word[-1]][-1] in ".!?。"]
    # A full stop inside a number or an address is followed by no space.
    ends = [n for n in ends if editor.words.spaced(words[n - 1][-1], words[n][0])]
    sentences = [words[a:b] for a, b in pairwise([0, *ends, len(words)])]
    return [word for n in random.permutation(len(sentences)) for word in sentences[n]]


def infill(
    settings: Infilling, editor: Editor, side: Side, language: str, random: Generator
) -> tuple[Side, Side]:
    split, tokens, sources = editor.split(side, language), side.tokens.tolist(), []
    every = [tokens[a:b] for a, b in pairwise([*split.starts.tolist(), len(tokens)])]
    for a, b in pairwise([0, *(split.counts + 1).cumsum().tolist()]):
        words = every[a : b - 1]
        words = _permuted(words, editor, random) if settings.permute else words
        sources.append([*_infilled(words, settings, editor, random), EOS])
    source = Side.plain(np.array([*chain(*sources)]), np.array([*map(len, sources)]))
    return source, replace(side, scored=np.ones(len(tokens), dtype=bool))
