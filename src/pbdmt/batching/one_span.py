"""MASS (Song et al. 2019) and CSP (Yang et al. 2020): the decoder writes one span of a sentence."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pbdmt.batching.side import Editor, Flags, Side
from pbdmt.corpus.token_store import Integers, spans
from pbdmt.study.noises import SpanMasking, SpanSwitching


def choose_span(counts: Integers, ratio: float, random: Generator) -> Flags:
    """Over sentences of `counts` items and an end mark: at the start 20% of the time, at the end
    20%, and else anywhere."""
    lengths = (ratio * counts).round().clip(1).clip(max=counts).astype(np.int64)
    draws, slack = random.random(len(counts)), counts - lengths
    starts = np.select([draws < 0.2, draws < 0.4], [0, slack], random.integers(slack + 1))
    chosen = np.zeros((counts + 1).sum(), dtype=bool)
    chosen[spans((counts + 1).cumsum() - counts - 1 + starts, lengths)] = True
    return chosen


def _writing(side: Side, span: Flags, mask: int) -> Side:
    """The decoder reads only what comes just before each token of the span, in its own place."""
    return replace(side, shown=np.where(np.roll(span, -1), side.tokens, mask), scored=span)


def mask_span(
    settings: SpanMasking, editor: Editor, side: Side, random: Generator
) -> tuple[Side, Side]:
    span = choose_span(side.lengths - 1, settings.ratio, random)
    return editor.hide(side, span, random), _writing(side, span, editor.mask)


def switch_span(
    settings: SpanSwitching, editor: Editor, side: Side, language: str, random: Generator
) -> tuple[Side, Side]:
    """80% of the span's words are translated, 10% become any word, and 10% stay."""
    assert editor.lexicon
    words = editor.split(side, language)
    span, draws = choose_span(words.counts, settings.ratio, random), random.random(len(words.nodes))
    others = random.integers(editor.lexicon.first_node[-1], size=len(draws))
    new = np.where(draws < 0.8, editor.lexicon.translate(words.nodes, random), others)
    changed = span & (draws < 0.9)
    # A word that no dictionary has stays masked, lest the decoder only copy it.
    masked = side.showing(words.spread(changed), editor.mask)
    source, _ = editor.switch(masked, words, np.where(changed, new, -1))
    return source, _writing(side, words.spread(span), editor.mask)
