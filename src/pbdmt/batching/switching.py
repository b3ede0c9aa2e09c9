"""Dictionary substitution: mRASP's RAS and mRASP2's aligned augmentation, as a batch is built.

A batch may have sentences of a hundred datasets, so all are switched together. Only the random
numbers are drawn dataset by dataset.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pbdmt.batching.side import NO_WORD, Editor, Flags, Side
from pbdmt.corpus.dictionaries.lexicon import Lexicon
from pbdmt.corpus.subwords.token_store import Integers
from pbdmt.study.model_settings import Substitution

MOST_STEPS = 3
ANY = -1
"""In place of the language to translate into."""


class _Rule:
    """How one dataset is switched."""

    def __init__(self, settings: Substitution, language: str, lexicon: Lexicon) -> None:
        self.settings = settings
        self.language = lexicon.languages.index(language)
        first, after = lexicon.first_node[self.language : self.language + 2]
        size = lexicon.first_node[-1]
        # An edge from word a to word b is stored as a * size + b.
        own_edges = slice(*lexicon.edges.searchsorted([first * size, after * size]))
        self.partners = np.unique(lexicon.language_of(lexicon.edges[own_edges] % size))
        # A language's words are numbered by falling frequency.
        self.first_too_rare = first + settings.commonest if settings.commonest else after
        odds = 0.5 ** np.arange(settings.depth)  # 4:2:1 for walks of 1, 2 and 3 entries
        self.cumulative_odds = odds.cumsum() / odds.sum()


class _Draws(NamedTuple):
    """What chance decides, for each sentence and for each word."""

    into: Integers  # [B]
    touched: NDArray[np.bool_]  # [B]
    chosen: NDArray[np.bool_]  # [W]
    further_steps: Integers  # [W]
    choices: NDArray[np.float64]  # [MOST_STEPS, W], uniform; each picks among translations


def _runs(owners: Integers, datasets: Integers) -> list[slice]:
    """Where each of these datasets lies among the ascending `owners`."""
    starts = owners.searchsorted(datasets, side="left").tolist()
    ends = owners.searchsorted(datasets, side="right").tolist()
    return [slice(start, end) for start, end in zip(starts, ends, strict=True)]


class Switcher:
    def __init__(self, editor: Editor, datasets: Mapping[int, tuple[Substitution, str]]) -> None:
        """`datasets` has the settings and the source's language of each, by its number."""
        assert editor.lexicon
        self.editor = editor
        self.lexicon = editor.lexicon
        self.rules = {  # a language that no dictionary has is left as it is
            number: _Rule(settings, language, self.lexicon)
            for number, (settings, language) in datasets.items()
            if language in self.lexicon.languages
        }

    def _draw(self, owners: Integers, word_owners: Integers, random: Generator) -> _Draws:
        draws = _Draws(
            into=np.full(len(owners), ANY),
            touched=np.zeros(len(owners), dtype=bool),
            chosen=np.zeros(len(word_owners), dtype=bool),
            further_steps=np.zeros(len(word_owners), dtype=np.int64),
            choices=np.zeros((MOST_STEPS, len(word_owners))),
        )
        present = np.array(sorted(self.rules.keys() & set(owners.tolist())), dtype=np.int64)
        runs = zip(
            present.tolist(), _runs(owners, present), _runs(word_owners, present), strict=True
        )
        for owner, sentences, words in runs:
            rule = self.rules[owner]
            depth = rule.settings.depth
            sentence_count = sentences.stop - sentences.start
            if rule.settings.one_language:
                partners = random.integers(len(rule.partners), size=sentence_count)
                draws.into[sentences] = rule.partners[partners]
            # For each word: one number for the walk's length, one a step, and one for its choice.
            uniform = random.random((1 + depth + 1, words.stop - words.start))
            draws.further_steps[words] = rule.cumulative_odds.searchsorted(uniform[0], side="right")
            draws.choices[:depth, words] = uniform[1:-1]
            draws.chosen[words] = uniform[-1] < rule.settings.rate
            draws.touched[sentences] = random.random(sentence_count) < rule.settings.sentences
        return draws

    def _walk(
        self, nodes: Integers, into: Integers, further_steps: Integers, choices: NDArray[np.float64]
    ) -> Integers:
        """Follow dictionary entries from each word, and give the last foreign word on the way."""
        lexicon = self.lexicon
        first = np.where(into == ANY, 0, lexicon.first_node[into])
        after = np.where(into == ANY, lexicon.first_node[-1], lexicon.first_node[into + 1])
        own_language = lexicon.language_of(nodes)
        here = lexicon.pick(nodes, choices[0], first, after)
        found = here.copy()
        for step in range(1, MOST_STEPS):
            going = np.flatnonzero(further_steps >= step)
            here[going] = lexicon.pick(
                here[going], choices[step, going], first[going], after[going]
            )
            reached = here[going]
            is_foreign = (reached != NO_WORD) & (
                lexicon.language_of(reached) != own_language[going]
            )
            found[going[is_foreign]] = reached[is_foreign]
        return found

    def _touched_with(self, setting: str, owners: Integers, draws: _Draws) -> Flags:
        """The touched sentences [B] of the datasets that have this setting on."""
        having = [owner for owner, rule in self.rules.items() if getattr(rule.settings, setting)]
        return np.isin(owners, having) & draws.touched

    def __call__(
        self, side: Side, owners: Integers, random: Generator
    ) -> tuple[Side, dict[int, str]]:
        """Also returns the language of each sentence that is retagged, by its number.

        `owners` [B] is each sentence's dataset, in ascending order.
        """
        languages = np.zeros(owners[-1] + 1, dtype=np.int64)
        first_too_rare = np.zeros_like(languages)
        for owner, rule in self.rules.items():
            if owner < len(languages):
                languages[owner] = rule.language
                first_too_rare[owner] = rule.first_too_rare
        words = self.editor.split_mixed(side, languages[owners])
        word_owners = owners[words.sentences]
        draws = self._draw(owners, word_owners, random)
        in_dictionary = (words.nodes != NO_WORD) & (words.nodes < first_too_rare[word_owners])
        chosen = draws.chosen & draws.touched[words.sentences] & in_dictionary
        new = np.full(len(chosen), NO_WORD)
        new[chosen] = self._walk(
            words.nodes[chosen],
            draws.into[words.sentences[chosen]],
            draws.further_steps[chosen],
            draws.choices[:, chosen],
        )
        side, _ = self.editor.switch(side, words, new)
        is_left = side.untouched
        is_scrambled = is_left & self._touched_with("scramble_rest", owners, draws)[side.sentences]
        if is_scrambled.any():
            # Masks would not do: the model would still copy a real word that it cannot translate.
            any_tokens = random.choice(side.tokens[is_left], len(side.tokens))
            side = side.showing(is_scrambled, any_tokens)
        retagged = np.flatnonzero(self._touched_with("retag", owners, draws)).tolist()
        return side, {number: self.lexicon.languages[draws.into[number]] for number in retagged}
