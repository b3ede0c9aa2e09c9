"""TER (Snover et al., 2006): the edits that lead to the reference, with sacreBLEU's defaults."""

import math
from collections.abc import Sequence
from functools import cached_property

from sacrebleu.metrics.ter import TER

from pbdmt.errors import PbdmtError
from pbdmt.evaluation.metrics.bleu import Bleu
from pbdmt.evaluation.metrics.through_sacrebleu import SacreBleuScorer

MOST_WORDS = 1000
"""The search for shifts would take minutes on a longer line."""


class Ter(SacreBleuScorer):
    name = "ter"
    label = "TER"
    is_standard = False
    higher_is_better = False
    highest = math.inf  # a long output takes more edits than the reference has words
    difference_label = "change"

    @cached_property
    def _script_tokenizer(self) -> str | None:
        return Bleu(self.language, self.references).script_tokenizer

    def preprocess(self, line: str) -> str:
        if self._script_tokenizer == "char":
            line = " ".join(line)
        words = len(line.split())
        if words > MOST_WORDS:
            raise PbdmtError(
                f"TER takes lines of up to {MOST_WORDS:,} words, and one has {words:,}. "
                "Put each sentence on a line of its own, or leave out TER."
            )
        return line

    @property
    def signature(self) -> str:
        signature = super().signature
        return f"{signature}|pretok:char" if self._script_tokenizer == "char" else signature

    def sacrebleu_metric(self, references: Sequence[Sequence[str]]) -> TER:
        # sacreBLEU parts Chinese and Japanese characters only with both of these options.
        is_asian = self._script_tokenizer in ("zh", "ja-mecab")
        return TER(normalized=is_asian, asian_support=is_asian, references=references)

    def count(
        self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        return list(self.formula._extract_corpus_statistics(hypotheses, references))
