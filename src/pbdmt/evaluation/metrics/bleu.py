"""BLEU of raw text, as sacreBLEU computes it. The references' script chooses the tokenizer."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from pbdmt.corpus.languages import parse_language
from pbdmt.corpus.writing_systems import script_shares
from pbdmt.evaluation.mecab import MECAB_LANGUAGES, check_scorable
from pbdmt.evaluation.metrics.ngrams import Counts, lengths, matches, totals
from pbdmt.evaluation.metrics.through_sacrebleu import SacreBleuScorer

ENOUGH_OF_A_SCRIPT = 0.25
"""A share of the references' letters. Chinese or Thai text may have many Latin ones."""


class Bleu(SacreBleuScorer):
    name = "bleu"
    label = "BLEU"

    @cached_property
    def language_code(self) -> str:
        """The language's shortest code, without a script or a region: `zh` for `zho_Hant`."""
        return parse_language(self.language.partition("_")[0]).partition("_")[0]

    @cached_property
    def script_tokenizer(self) -> str | None:
        """sacreBLEU's tokenizer for the references' script, if spaces do not part its words."""
        shares = script_shares(chain.from_iterable(self.references))
        east_asian = shares["han"] + shares["kana"] + shares["hangul"]
        if self.language_code in MECAB_LANGUAGES and east_asian >= ENOUGH_OF_A_SCRIPT:
            check_scorable(self.language_code)
            return f"{self.language_code}-mecab"
        if shares["unspaced"] + shares["kana"] >= ENOUGH_OF_A_SCRIPT:
            return "char"
        is_chinese = self.language_code == "zh" and shares["han"] > 0
        if is_chinese or shares["han"] >= ENOUGH_OF_A_SCRIPT:
            return "zh"
        return None

    @property
    def tokenizer(self) -> str:
        return self.script_tokenizer or "13a"

    def sacrebleu_metric(self, references: Sequence[Sequence[str]]) -> BLEU:
        # Without `force`, sacreBLEU warns of text that looks tokenized.
        return BLEU(tokenize=self.tokenizer, force=True, references=references)

    def preprocess(self, line: str) -> str:
        """Tokenize the line."""
        tokenize = self.formula.tokenizer
        if self.tokenizer != "13a":
            return str(tokenize(line.rstrip()))
        # No rule of 13a looks past a space or changes a letter, and it remembers each word.
        return " ".join([word if word.isalpha() else tokenize(word) for word in line.split()])

    def count(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Counts:
        """For each line: its length, the closest reference's, its matches and its n-grams."""
        words, *reference_words = (list(map(str.split, text)) for text in (hypotheses, *references))
        length = lengths(words)
        # Sorted, so that of two references that are equally close, the shorter counts.
        reference_lengths = np.sort([lengths(text) for text in reference_words], axis=0)
        closest = np.abs(reference_lengths - length).argmin(axis=0)
        reference_length = reference_lengths[closest, np.arange(len(words))]
        orders = self.formula.max_ngram_order
        matched = matches(words, reference_words, orders)
        return np.column_stack([length, reference_length, matched, totals(words, orders)])
