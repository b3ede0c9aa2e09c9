"""Dictionary substitution: mRASP's RAS and mRASP2's aligned augmentation, as a batch is built."""

import numpy as np

from pbdmt.batching.side import Editor, Side
from pbdmt.corpus.token_store import Integers
from pbdmt.study.recipes import Substitution


class Switcher:
    def __init__(self, settings: Substitution, editor: Editor, language: str) -> None:
        lexicon = editor.lexicon
        assert lexicon
        self.settings, self.editor, self.lexicon, self.language = (
            settings,
            editor,
            lexicon,
            language,
        )
        number = lexicon.languages.index(language)
        self.own = lexicon.first_node[number : number + 2]
        size = lexicon.first_node[-1]
        reached = lexicon.edges[slice(*lexicon.edges.searchsorted(self.own * size))] % size
        self.partners = np.unique(lexicon.language_of(reached))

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

    def __call__(self, side: Side, random: np.random.Generator) -> Side:
        settings, words = self.settings, self.editor.split(side, self.language)
        new = self._translations(words.nodes, words.sentences, random)
        chosen = random.random(len(new)) < settings.rate
        chosen &= (random.random(len(side.lengths)) < settings.sentences)[words.sentences]
        if settings.commonest:
            chosen &= words.nodes < self.own[0] + settings.commonest
        return self.editor.switch(side, words, np.where(chosen, new, -1))[0]
