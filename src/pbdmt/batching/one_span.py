"""MASS (Song et al. 2019) and CSP (Yang et al. 2020): the decoder writes one span of a sentence.

Both make the source and the target from the target `y`.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pbdmt.batching.side import NO_WORD, Editor, Flags, Side
from pbdmt.corpus.subwords.token_store import Integers, spans
from pbdmt.study.noises.one_span import SpanMasking, SpanSwitching


def choose_span(counts: Integers, ratio: float, random: Generator) -> Flags:
    """One span in each sentence of `counts` items and an end mark.

    It is at the start 20% of the time, at the end 20%, and otherwise anywhere.
    """
    lengths = (ratio * counts).round().clip(min=1).clip(max=counts).astype(np.int64)
    last_starts = counts - lengths
    draws = random.random(len(counts))
    anywhere = random.integers(last_starts + 1)
    starts = np.select([draws < 0.2, draws < 0.4], [0, last_starts], anywhere)

    sizes = counts + 1  # with the end mark
    sentence_starts = sizes.cumsum() - sizes
    in_span = np.zeros(sizes.sum(), dtype=bool)
    in_span[spans(sentence_starts + starts, lengths)] = True
    return in_span


def _target(y: Side, in_span: Flags, mask: int) -> Side:
    """The decoder reads only what comes just before each token of the span, in its own place."""
    is_before_span_token = np.roll(in_span, -1)
    return replace(y, shown=np.where(is_before_span_token, y.tokens, mask), scored=in_span)


def mask_span(
    settings: SpanMasking,
    editor: Editor,
    x: Side,
    y: Side,
    languages: tuple[str, ...],
    random: Generator,
) -> tuple[Side, Side]:
    in_span = choose_span(y.lengths - 1, settings.ratio, random)
    return editor.hide(y, in_span, random), _target(y, in_span, editor.mask)


def switch_span(
    settings: SpanSwitching,
    editor: Editor,
    x: Side,
    y: Side,
    languages: tuple[str, ...],
    random: Generator,
) -> tuple[Side, Side]:
    """80% of the span's words are translated, 10% become any word, and 10% stay."""
    lexicon = editor.lexicon
    assert lexicon
    words = editor.split(y, languages[1])
    in_span = choose_span(words.counts, settings.ratio, random)  # [W]
    draws = random.random(len(words.nodes))
    any_words = random.integers(lexicon.first_node[-1], size=len(draws))
    new_words = np.where(draws < 0.8, lexicon.translate(words.nodes, random), any_words)
    is_changed = in_span & (draws < 0.9)
    # A word that no dictionary has stays masked, or the decoder would only copy it.
    masked = y.showing(words.spread(is_changed), editor.mask)
    source, _ = editor.switch(masked, words, np.where(is_changed, new_words, NO_WORD))
    return source, _target(y, words.spread(in_span), editor.mask)
