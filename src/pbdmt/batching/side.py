"""One side of some examples on its way into a batch, and the edits that noises are made of."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pbdmt.corpus.lexicon import Lexicon, Words
from pbdmt.corpus.token_store import Integers, spans
from pbdmt.corpus.vocabulary import EOS, MASK, Vocabulary

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Side:
    """Sentences end to end, each with its end mark. Tags come later."""

    tokens: Integers  # [N]
    lengths: Integers  # [B]
    shown: Integers
    """What the network reads in each token's place."""
    scored: Flags
    """Which tokens it must recover."""
    switched: Flags
    """Which tokens a dictionary put in."""
    clean_positions: Integers
    """Each token's position before that. A word put in has that of the word that it replaced."""

    @classmethod
    def plain(cls, tokens: Integers, lengths: Integers) -> "Side":
        none = np.zeros(len(tokens), dtype=bool)
        return cls(tokens, lengths, tokens, none, none, spans(np.zeros_like(lengths), lengths))

    @classmethod
    def joined(cls, sides: Iterable["Side"]) -> "Side":
        columns = zip(*([getattr(s, f.name) for f in fields(cls)] for s in sides), strict=True)
        return cls(*map(np.concatenate, columns))

    def cut(self, sentences: Integers) -> list["Side"]:
        """Into parts, before each of these sentences."""
        tokens = self.lengths.cumsum()[sentences - 1]
        columns = (
            np.split(getattr(self, f.name), sentences if f.name == "lengths" else tokens)
            for f in fields(self)
        )
        return [Side(*part) for part in zip(*columns, strict=True)]

    @cached_property
    def sentences(self) -> Integers:
        """Each token's sentence."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def positions(self) -> Integers:
        return spans(np.zeros_like(self.lengths), self.lengths)

    @property
    def untouched(self) -> Flags:
        """Tokens of text that no noise has had yet."""
        return np.not_equal(self.tokens, EOS) & ~self.scored & ~self.switched

    def showing(self, chosen: Flags, tokens: Integers | int) -> "Side":
        """The chosen tokens are to be recovered from these stand-ins."""
        return replace(
            self, shown=np.where(chosen, tokens, self.shown), scored=self.scored | chosen
        )


@dataclass(frozen=True)
class Split:
    """A side's words. An end mark is the last word of its sentence."""

    starts: Integers  # [W]
    sizes: Integers
    sentences: Integers
    nodes: Integers
    """Each word's number in the lexicon, or -1."""

    @cached_property
    def counts(self) -> Integers:
        """Each sentence's words, without the end mark."""
        return np.bincount(self.sentences) - 1

    def spread(self, chosen: Flags) -> Flags:
        """From words to their tokens."""
        return np.repeat(chosen, self.sizes)


def first_in_groups(groups: Integers, counts: Integers, random: Generator) -> Flags:
    """For each group g, `counts[g]` of its items at random, or all. `groups` ascends."""
    shuffled = np.lexsort((random.random(len(groups)), groups))
    chosen: Flags = shuffled.argsort() - groups.searchsorted(groups) < counts[groups]
    return chosen


@dataclass(frozen=True)
class Editor:
    """What noises need to know of a model."""

    vocabulary: Vocabulary
    room: int
    """The most tokens in a sentence."""
    lexicon: Lexicon | None = None

    @cached_property
    def words(self) -> Words:
        return Words(self.vocabulary)

    @property
    def mask(self) -> int:
        return self.vocabulary.special(MASK)

    def split(self, side: Side, language: str) -> Split:
        starts, sizes = self.words.find(side.tokens)
        nodes = np.full(len(starts), -1)
        if self.lexicon and language in self.lexicon.languages:
            nodes = self.lexicon.look_up(side.tokens, sizes, self.lexicon.languages.index(language))
        return Split(starts, sizes, side.sentences[starts], nodes)

    def split_mixed(self, side: Side, languages: Integers) -> Split:
        """The same, given each sentence's language by its number in the lexicon."""
        assert self.lexicon
        starts, sizes = self.words.find(side.tokens)
        nodes = self.lexicon.look_up(side.tokens, sizes, languages[side.sentences])
        return Split(starts, sizes, side.sentences[starts], nodes)

    def hide(self, side: Side, chosen: Flags, random: Generator) -> Side:
        """As in BERT, 80% of the chosen tokens become a mask, 10% any token, and 10% stay."""
        draws, others = (
            random.random(len(chosen)),
            random.choice(self.vocabulary.text_ids, len(chosen)),
        )
        return side.showing(
            chosen, np.select([draws < 0.8, draws < 0.9], [self.mask, others], side.tokens)
        )

    def switch(self, side: Side, words: Split, new: Integers) -> tuple[Side, Flags]:
        """Write the lexicon's word `new` in each word's place, unless that is -1.

        A sentence that would outgrow its room stays as it is. Also returns which words changed.
        """
        assert self.lexicon
        offsets, chosen = self.lexicon.offsets, new >= 0
        new_sizes = offsets[new + 1] - offsets[new]
        grown = np.bincount(words.sentences, np.where(chosen, new_sizes, words.sizes))
        chosen &= (grown <= self.room)[words.sentences]
        sizes = np.where(chosen, new_sizes, words.sizes)
        places = spans(np.where(chosen, offsets[new], words.starts), sizes)
        put_in = np.repeat(chosen, sizes)
        kept = np.where(put_in, np.repeat(words.starts, sizes), places)
        tokens, shown = side.tokens[kept], side.shown[kept]
        tokens[put_in] = shown[put_in] = self.lexicon.tokens[places[put_in]]
        lengths = np.bincount(words.sentences, sizes).astype(np.int64)
        scored = side.scored[kept] & ~put_in
        switched = put_in | side.switched[kept]
        return Side(tokens, lengths, shown, scored, switched, side.clean_positions[kept]), chosen
