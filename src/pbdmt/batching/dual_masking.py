"""CeMAT's noise (Li et al. 2022): aligned code-switching and masking, then dynamic dual masking."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pbdmt.batching.side import Editor, Flags, Side, first_in_groups
from pbdmt.corpus.token_store import Integers
from pbdmt.study.noises import DualMasking


def _firsts(owners: Integers, values: Integers, count: int) -> Integers:
    """For each of `count` owners its first value, or -1."""
    found, (present, places) = np.full(count, -1), np.unique(owners, return_index=True)
    found[present] = values[places]
    return found


def _switch_pairs(
    rate: float, editor: Editor, x: Side, y: Side, languages: tuple[str, ...], random: Generator
) -> tuple[Side, Side]:
    """A source word is aligned with the first of its translations that the target has."""
    lexicon, source, target = editor.lexicon, *map(editor.split, (x, y), languages)
    assert lexicon
    # A word is known by its sentence and its node, so that all its occurrences fare alike.
    size = lexicon.first_node[-1] + 1
    kinds, kind_of = np.unique(source.sentences * size + source.nodes + 1, return_inverse=True)
    sentences, nodes = kinds // size, kinds % size - 1
    in_target = target.sentences * size + target.nodes + 1
    owners, translations = lexicon.neighbours(nodes)
    there = np.isin(sentences[owners] * size + translations + 1, in_target)
    aligned = _firsts(owners[there], translations[there], len(kinds))

    # The new word translates either of the two, is not the answer, and is foreign to the source.
    owners, others = lexicon.neighbours(np.r_[nodes, aligned])
    owners %= len(kinds)
    foreign = lexicon.language_of(others) != lexicon.language_of(nodes[owners])
    usable = random.permutation(np.flatnonzero(foreign & (others != aligned[owners])))
    new = _firsts(owners[usable], others[usable], len(kinds))

    chosen = (aligned >= 0) & (new >= 0)
    chosen[chosen] = first_in_groups(sentences[chosen], np.ceil(rate * source.counts), random)
    x, changed = editor.switch(x, source, np.where(chosen, new, -1)[kind_of])
    answers = (sentences * size + aligned + 1)[kind_of][changed]
    return x, y.showing(target.spread(np.isin(in_target, answers)), editor.mask)


def _switch_sentences(
    rates: tuple[float, float], editor: Editor, side: Side, language: str, random: Generator
) -> tuple[Side, Side]:
    """Each word is aligned with itself."""
    assert editor.lexicon
    words = editor.split(side, language)
    rate = random.uniform(*rates, len(side.lengths))[words.sentences]
    new = editor.lexicon.translate(words.nodes, random)
    x, changed = editor.switch(side, words, np.where(random.random(len(new)) < rate, new, -1))
    return x, side.showing(words.spread(changed), editor.mask)


def _share(side: Side, ratios: tuple[float, float], random: Generator) -> Flags:
    """ceil(ratio * length) of each sentence's untouched tokens."""
    counts = np.ceil(random.uniform(*ratios, len(side.lengths)) * (side.lengths - 1))
    chosen = side.untouched
    chosen[chosen] = first_in_groups(side.sentences[chosen], counts, random)
    return chosen


def mask_dually(
    settings: DualMasking,
    editor: Editor,
    x: Side,
    y: Side,
    languages: tuple[str, ...],
    random: Generator,
) -> tuple[Side, Side]:
    def hidden(side: Side, ratios: tuple[float, float]) -> Side:
        ratios = ratios if settings.dynamic else (settings.fixed, settings.fixed)
        return editor.hide(side, _share(side, ratios, random), random)

    if languages[0] != languages[1]:
        if settings.aligned:
            x, y = _switch_pairs(settings.pair_switching, editor, x, y, languages, random)
        masked_x, masked_y = hidden(x, settings.source), hidden(y, settings.target)
    else:
        if settings.aligned:
            x, y = _switch_sentences(
                settings.monolingual_switching, editor, y, languages[0], random
            )
        # The tokens that ACM left are the same on both sides, and get the same masks.
        masked_y, shown, scored = hidden(y, settings.monolingual), x.shown.copy(), x.scored.copy()
        shown[x.untouched], scored[x.untouched] = (
            masked_y.shown[y.untouched],
            masked_y.scored[y.untouched],
        )
        masked_x = replace(x, shown=shown, scored=scored)
    return masked_x if settings.encoder_mask else x, masked_y
