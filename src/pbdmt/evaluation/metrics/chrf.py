"""chrF (Popović, 2015): the F-score of character n-grams, with sacreBLEU's defaults."""

from collections.abc import Sequence

from sacrebleu.metrics.chrf import CHRF

from pbdmt.evaluation.metrics.through_sacrebleu import SacreBleuScorer


class Chrf(SacreBleuScorer):
    name = "chrf"
    label = "chrF"

    def sacrebleu_metric(self, references: Sequence[Sequence[str]]) -> CHRF:
        return CHRF(references=references)


class ChrfPlusPlus(SacreBleuScorer):
    """chrF++ (Popović, 2017) counts words and pairs of words too."""

    name = "chrf++"
    label = "chrF++"
    is_standard = False

    def sacrebleu_metric(self, references: Sequence[Sequence[str]]) -> CHRF:
        return CHRF(word_order=2, references=references)
