"""chrF (Popović, 2015): the F-score of character n-grams, with sacreBLEU's defaults."""

from collections.abc import Sequence

from sacrebleu.metrics.chrf import CHRF

from pbdmt.evaluation.metrics.through_sacrebleu import SacreBleuScorer


class Chrf(SacreBleuScorer):
    name = "chrf"
    label = "chrF"

    def sacrebleu_metric(self, references: Sequence[Sequence[str]]) -> CHRF:
        return CHRF(references=references)
