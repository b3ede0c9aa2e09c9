"""chrF (Popović, 2015): the F-score of character n-grams, with sacreBLEU's defaults."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics.chrf import CHRF

from pbdmt.evaluation.metrics.ngrams import Counts, Text, matches, totals
from pbdmt.evaluation.metrics.through_sacrebleu import SacreBleuScorer


def _by_order(hypotheses: Text, reference: Text, orders: int) -> Counts:
    """Count the n-grams of the hypothesis, of the reference and of both. [lines, 3 * orders]"""
    in_reference = totals(reference, orders)
    # sacreBLEU counts none of an order that the reference is too short for.
    in_hypothesis = np.where(in_reference > 0, totals(hypotheses, orders), 0)
    in_both = matches(hypotheses, [reference], orders)
    return np.stack([in_hypothesis, in_reference, in_both], axis=2).reshape(len(hypotheses), -1)


class Chrf(SacreBleuScorer):
    name = "chrf"
    label = "chrF"

    def sacrebleu_metric(self, references: Sequence[Sequence[str]]) -> CHRF:
        return CHRF(references=references)

    def against(self, hypotheses: Sequence[str], reference: Sequence[str]) -> Counts:
        """Return the statistics against one set of references."""
        characters = [["".join(line.split()) for line in text] for text in (hypotheses, reference)]
        return _by_order(characters[0], characters[1], self.formula.char_order)

    def count(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Counts:
        """Each line takes the reference against which it scores best."""
        counts = np.stack([self.against(hypotheses, lines) for lines in references])
        if len(references) == 1:
            return counts.squeeze(0)
        scores = np.apply_along_axis(self.from_counts, 2, counts)  # [references, lines]
        best: Counts = counts[scores.argmax(axis=0), np.arange(len(hypotheses))]
        return best


class ChrfPlusPlus(Chrf):
    """chrF++ (Popović, 2017) counts words and pairs of words too."""

    name = "chrf++"
    label = "chrF++"
    is_standard = False

    def sacrebleu_metric(self, references: Sequence[Sequence[str]]) -> CHRF:
        return CHRF(word_order=2, references=references)

    def against(self, hypotheses: Sequence[str], reference: Sequence[str]) -> Counts:
        split = self.formula._remove_punctuation  # it parts a word from a mark at its edge
        words = [list(map(split, text)) for text in (hypotheses, reference)]
        of_words = _by_order(words[0], words[1], self.formula.word_order)
        return np.hstack([super().against(hypotheses, reference), of_words])
