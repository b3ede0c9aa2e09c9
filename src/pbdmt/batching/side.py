"""One side of some examples on its way into a batch, and the edits that noises are made of."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pbdmt.corpus.dictionaries.lexicon import Lexicon, Words
from pbdmt.corpus.subwords.token_store import Integers, spans
from pbdmt.corpus.subwords.vocabulary import EOS, MASK, Vocabulary

Flags = NDArray[np.bool_]
NO_WORD = -1
"""In place of a word's number in the lexicon."""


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
        """Sentences that no noise has touched."""
        nowhere = np.zeros(len(tokens), dtype=bool)
        return cls(
            tokens=tokens,
            lengths=lengths,
            shown=tokens,
            scored=nowhere,
            switched=nowhere,
            clean_positions=spans(np.zeros_like(lengths), lengths),
        )

    @classmethod
    def joined(cls, sides: Sequence["Side"]) -> "Side":
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(side, name) for side in sides]) for name in names))

    def cut(self, sentences: Integers) -> list["Side"]:
        """Cut it into parts, before each of these sentences."""
        first_tokens = self.lengths.cumsum()[sentences - 1]
        columns = []
        for field in fields(self):
            places = sentences if field.name == "lengths" else first_tokens
            columns.append(np.split(getattr(self, field.name), places))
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
    """Each word's number in the lexicon, or NO_WORD."""

    @cached_property
    def counts(self) -> Integers:
        """Each sentence's words, without the end mark."""
        return np.bincount(self.sentences) - 1

    def spread(self, chosen: Flags) -> Flags:
        """From words to their tokens."""
        return np.repeat(chosen, self.sizes)


def choose_in_groups(groups: Integers, counts: Integers, random: Generator) -> Flags:
    """For each group g, `counts[g]` of its items at random, or all. `groups` ascends."""
    shuffled_within_groups = np.lexsort((random.random(len(groups)), groups))
    rank_in_group = shuffled_within_groups.argsort() - groups.searchsorted(groups)
    chosen: Flags = rank_in_group < counts[groups]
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
        nodes = np.full(len(starts), NO_WORD)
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
        draws = random.random(len(chosen))
        any_tokens = random.choice(self.vocabulary.text_ids, len(chosen))
        stand_ins = np.select([draws < 0.8, draws < 0.9], [self.mask, any_tokens], side.tokens)
        return side.showing(chosen, stand_ins)

    def switch(self, side: Side, words: Split, new: Integers) -> tuple[Side, Flags]:
        """Write the lexicon's word `new` [W] in each word's place, unless that is NO_WORD.

        A sentence that would outgrow its room stays as it is. Also returns which words changed.
        """
        assert self.lexicon
        offsets = self.lexicon.offsets
        new_sizes = offsets[new + 1] - offsets[new]
        is_changed = new != NO_WORD
        grown_lengths = np.bincount(words.sentences, np.where(is_changed, new_sizes, words.sizes))
        is_changed &= (grown_lengths <= self.room)[words.sentences]
        sizes = np.where(is_changed, new_sizes, words.sizes)

        # For each token of the result: its place in the lexicon if it is put in, or else in `side`.
        places = spans(np.where(is_changed, offsets[new], words.starts), sizes)
        is_put_in = np.repeat(is_changed, sizes)
        origins = np.where(is_put_in, np.repeat(words.starts, sizes), places)  # always in `side`
        tokens = side.tokens[origins]
        tokens[is_put_in] = self.lexicon.tokens[places[is_put_in]]
        switched = Side(
            tokens=tokens,
            lengths=np.bincount(words.sentences, sizes).astype(np.int64),
            shown=np.where(is_put_in, tokens, side.shown[origins]),
            scored=side.scored[origins] & ~is_put_in,
            switched=side.switched[origins] | is_put_in,
            clean_positions=side.clean_positions[origins],
        )
        return switched, is_changed
