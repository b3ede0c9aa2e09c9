"""Sampled subwords: a word is cut differently each time that it is seen.

As in BPE-dropout (Provilkov et al. 2020), a merge is left out at random. We undo merges on the
stored ids, from the last to the first, so that no text is segmented again during training.
"""

import numpy as np
from numpy.random import Generator

from pbdmt.batching.side import Flags, Side
from pbdmt.corpus.subwords.token_store import Integers
from pbdmt.corpus.subwords.vocabulary import Vocabulary

WHOLE = -1
"""In place of the parts of a subword that has none, such as a single character."""


def parts_of_subwords(vocabulary: Vocabulary) -> Integers:
    """For each id, the two subwords that it is merged from. [V, 2]

    Ids follow the order of merges, or of frequency. So of several ways to cut a subword, we take
    the one whose later part has the lowest id.
    """
    parts = np.full((len(vocabulary), 2), WHOLE)
    ids = {vocabulary.tokens[number]: number for number in vocabulary.text_ids.tolist()}

    def rank(subword: str) -> int:
        return 0 if len(subword) == 1 else ids[subword]  # characters precede every merge

    for subword, number in ids.items():
        cuts = [(subword[:place], subword[place:]) for place in range(1, len(subword))]
        cuts = [(left, right) for left, right in cuts if left in ids and right in ids]
        # In subword-nmt's BPE, a piece without a mark would end the word.
        cuts = [cut for cut in cuts if not vocabulary.segmenter.closes_word(cut[0])]
        if cuts:
            left, right = min(cuts, key=lambda cut: max(map(rank, cut)))
            parts[number] = ids[left], ids[right]
    return parts


class SubwordDropout:
    def __init__(self, vocabulary: Vocabulary, rate: float, longest: int) -> None:
        self.parts = parts_of_subwords(vocabulary)
        self.rate = rate
        self.longest = longest
        """The most tokens that the network takes in a sentence."""

    def __call__(self, side: Side, allowed: Flags, random: Generator) -> Side:
        """Cut each subword of the `allowed` sentences with chance `rate`, and then its parts."""
        tokens = side.tokens  # [N]
        sentences = side.sentences  # [N]
        lengths = side.lengths  # [B]
        is_new = allowed[sentences]  # [N], the tokens that have not had their draw
        while is_new.any():
            has_parts = self.parts[tokens, 0] != WHOLE
            is_cut = is_new & has_parts & (random.random(len(tokens)) < self.rate)
            new_lengths = lengths + np.bincount(sentences[is_cut], minlength=len(lengths))
            fits = new_lengths <= self.longest
            is_cut &= fits[sentences]

            copies = np.where(is_cut, 2, 1)
            is_new = np.repeat(is_cut, copies)
            cut_parts = self.parts[tokens[is_cut]].flatten()
            tokens = np.repeat(tokens, copies)
            tokens[is_new] = cut_parts
            sentences = np.repeat(sentences, copies)
            lengths = np.where(fits, new_lengths, lengths)
        return Side.plain(tokens, lengths)
