"""Dictionary substitution: mRASP's RAS and mRASP2's aligned augmentation, as a batch is built."""

import numpy as np
from numpy.typing import NDArray

from pbdmt.corpus.lexicon import Lexicon, Words
from pbdmt.corpus.token_store import Integers, spans
from pbdmt.study.recipes import Substitution


class Switcher:
    def __init__(
        self, settings: Substitution, lexicon: Lexicon, words: Words, language: str, room: int
    ) -> None:
        """A sentence that would grow beyond `room` tokens stays as it is."""
        self.settings, self.lexicon, self.words, self.room = settings, lexicon, words, room
        self.language = lexicon.languages.index(language)
        self.own = lexicon.first_node[self.language : self.language + 2]
        size = lexicon.first_node[-1]
        reached = lexicon.edges[slice(*lexicon.edges.searchsorted(self.own * size))] % size
        self.partners = np.unique(lexicon.first_node.searchsorted(reached, side="right") - 1)

    def _translations(
        self, nodes: Integers, sentences: Integers, random: np.random.Generator
    ) -> Integers:
        """A walk of 1 to `depth` entries, with odds 4:2:1. It counts as far as it stays foreign."""
        into = None
        if self.settings.one_language:
            into = random.choice(self.partners, sentences[-1] + 1)[sentences]
        odds = 0.5 ** np.arange(self.settings.depth)
        further = random.choice(len(odds), len(nodes), p=odds / odds.sum())
        found = here = self.lexicon.translate(nodes, random, into)
        for step in range(1, self.settings.depth):
            here = self.lexicon.translate(here, random, into)
            foreign = (here >= 0) & ((here < self.own[0]) | (here >= self.own[1]))
            found = np.where(foreign & (further >= step), here, found)
        return found

    def __call__(
        self, tokens: Integers, lengths: Integers, random: np.random.Generator
    ) -> tuple[Integers, Integers, NDArray[np.bool_]]:
        """The new tokens and sentence lengths, and which tokens were put in."""
        settings, lexicon = self.settings, self.lexicon
        starts, sizes = self.words.find(tokens)  # [words]
        sentences = lengths.cumsum().searchsorted(starts, side="right")
        nodes = lexicon.look_up(tokens, sizes, self.language)
        new = self._translations(nodes, sentences, random)
        chosen = (new >= 0) & (random.random(len(new)) < settings.rate)
        chosen &= (random.random(len(lengths)) < settings.sentences)[sentences]
        if settings.commonest:
            chosen &= nodes < self.own[0] + settings.commonest
        new_sizes = lexicon.offsets[new + 1] - lexicon.offsets[new]
        grown = np.bincount(sentences, np.where(chosen, new_sizes, sizes))
        chosen &= (grown <= self.room)[sentences]
        sizes = np.where(chosen, new_sizes, sizes)
        places = spans(np.where(chosen, lexicon.offsets[new], starts), sizes)
        switched = np.repeat(chosen, sizes)
        result = tokens[np.where(switched, 0, places)]
        result[switched] = lexicon.tokens[places[switched]]
        return result, np.bincount(sentences, sizes).astype(np.int64), switched
