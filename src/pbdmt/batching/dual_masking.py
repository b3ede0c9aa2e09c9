"""CeMAT's noise (Li et al. 2022): aligned code-switching and masking, then dynamic dual masking."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pbdmt.batching.side import NO_WORD, Editor, Flags, Side, choose_in_groups
from pbdmt.corpus.dictionaries.lexicon import Lexicon
from pbdmt.corpus.subwords.token_store import Integers
from pbdmt.study.noises.dual_masking import DualMasking


def _first_of_each(owners: Integers, values: Integers, count: int) -> Integers:
    """For each of `count` owners its first value, or NO_WORD."""
    firsts = np.full(count, NO_WORD)
    present, places = np.unique(owners, return_index=True)
    firsts[present] = values[places]
    return firsts


def _word_types(lexicon: Lexicon, sentences: Integers, nodes: Integers) -> Integers:
    """One number for each word of each sentence, so that all its occurrences there fare alike."""
    types: Integers = sentences * (lexicon.first_node[-1] + 1) + (nodes - NO_WORD)
    return types


def _replacements(
    lexicon: Lexicon, nodes: Integers, aligned: Integers, random: Generator
) -> Integers:
    """For each source word, a random translation of it or of the target word aligned with it.

    That is never the target word itself, which is the answer, nor in the source's language.
    """
    owners, candidates = lexicon.neighbours(np.concatenate([nodes, aligned]))
    owners %= len(nodes)
    is_foreign = lexicon.language_of(candidates) != lexicon.language_of(nodes[owners])
    is_answer = candidates == aligned[owners]
    usable = random.permutation(np.flatnonzero(is_foreign & ~is_answer))
    return _first_of_each(owners[usable], candidates[usable], len(nodes))


def _switch_pairs(
    rate: float, editor: Editor, x: Side, y: Side, languages: tuple[str, ...], random: Generator
) -> tuple[Side, Side]:
    """Replace some source words, and mask the target words that they are aligned with."""
    lexicon = editor.lexicon
    assert lexicon
    source = editor.split(x, languages[0])
    target = editor.split(y, languages[1])
    target_types = _word_types(lexicon, target.sentences, target.nodes)
    source_types = _word_types(lexicon, source.sentences, source.nodes)
    _, first_words, type_of_word = np.unique(source_types, return_index=True, return_inverse=True)
    sentences = source.sentences[first_words]  # [types]
    nodes = source.nodes[first_words]

    # A source word is aligned with the first of its translations that the target has.
    owners, translations = lexicon.neighbours(nodes)
    in_target = np.isin(_word_types(lexicon, sentences[owners], translations), target_types)
    aligned = _first_of_each(owners[in_target], translations[in_target], len(nodes))
    replacements = _replacements(lexicon, nodes, aligned, random)

    chosen = (aligned != NO_WORD) & (replacements != NO_WORD)
    chosen[chosen] = choose_in_groups(sentences[chosen], np.ceil(rate * source.counts), random)
    new_words = np.where(chosen, replacements, NO_WORD)[type_of_word]
    x, is_changed = editor.switch(x, source, new_words)
    answers = _word_types(lexicon, sentences, aligned)[type_of_word][is_changed]
    return x, y.showing(target.spread(np.isin(target_types, answers)), editor.mask)


def _switch_sentences(
    rates: tuple[float, float], editor: Editor, side: Side, language: str, random: Generator
) -> tuple[Side, Side]:
    """The same for single sentences, in which each word is aligned with itself."""
    assert editor.lexicon
    words = editor.split(side, language)
    rate = random.uniform(*rates, len(side.lengths))[words.sentences]  # [W]
    translations = editor.lexicon.translate(words.nodes, random)
    chosen = random.random(len(translations)) < rate
    x, is_changed = editor.switch(side, words, np.where(chosen, translations, NO_WORD))
    return x, side.showing(words.spread(is_changed), editor.mask)


def _choose_tokens(side: Side, ratios: tuple[float, float], random: Generator) -> Flags:
    """ceil(ratio * length) of each sentence's untouched tokens, at a ratio drawn for each."""
    counts = np.ceil(random.uniform(*ratios, len(side.lengths)) * (side.lengths - 1))
    chosen = side.untouched
    chosen[chosen] = choose_in_groups(side.sentences[chosen], counts, random)
    return chosen


def _with_same_masks(x: Side, y: Side, masked_y: Side) -> Side:
    """A single sentence's untouched tokens are the same on both sides, and get the same masks."""
    shown = x.shown.copy()
    shown[x.untouched] = masked_y.shown[y.untouched]
    scored = x.scored.copy()
    scored[x.untouched] = masked_y.scored[y.untouched]
    return replace(x, shown=shown, scored=scored)


def mask_dually(
    settings: DualMasking,
    editor: Editor,
    x: Side,
    y: Side,
    languages: tuple[str, ...],
    random: Generator,
) -> tuple[Side, Side]:
    def masked(side: Side, ratios: tuple[float, float]) -> Side:
        if not settings.dynamic:
            ratios = (settings.fixed, settings.fixed)
        return editor.hide(side, _choose_tokens(side, ratios, random), random)

    is_pair = languages[0] != languages[1]
    if is_pair:
        if settings.aligned:
            x, y = _switch_pairs(settings.pair_switching, editor, x, y, languages, random)
        masked_x = masked(x, settings.source)
        masked_y = masked(y, settings.target)
    else:
        if settings.aligned:
            rates = settings.monolingual_switching
            x, y = _switch_sentences(rates, editor, y, languages[0], random)
        masked_y = masked(y, settings.monolingual)
        masked_x = _with_same_masks(x, y, masked_y)
    source = masked_x if settings.encoder_mask else x
    return source, masked_y
