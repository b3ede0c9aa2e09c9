"""The BLEUs and chrF. sacreBLEU computes them all, always from raw hypotheses and references."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from pbdmt.errors import PbdmtError
from pbdmt.study.base import LANGUAGE

LABELS = {"bleu": "BLEU", "chrf": "chrF", "tokenized_bleu": "tokenized BLEU"}
NO_DIACRITICS, COMPOUND_SPLIT = "tokenized_bleu_no_diacritics", "compound_split_bleu"
VARIANTS = {
    NO_DIACRITICS: "tokenized BLEU, no Romanian diacritics",
    COMPOUND_SPLIT: "compound-split BLEU",
}
"""What papers also call tokenized BLEU. Both raise the score."""

_ROMANIAN = str.maketrans("ŞşȘșŢţȚțĂăÂâÎî", "SsSsTtTtAaAaIi")  # with a cedilla or a comma

_TOKENIZERS = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
"""Languages that sacreBLEU does not split at spaces."""
_TWO_LETTERS = {
    "zho": "zh",
    "cmn": "zh",
    "jpn": "ja",
    "kor": "ko",
    "eng": "en",
    "deu": "de",
    "fra": "fr",
    "ron": "ro",
}

Statistics = NDArray[np.float64]


def _base(language: str) -> str:
    if not re.fullmatch(LANGUAGE, language):
        raise PbdmtError(f"unknown language {language!r}. Give a lower-case code such as de.")
    code = language.split("_")[0]
    return _TWO_LETTERS.get(code, code)


def check_scorable(language: str) -> None:
    """Fail now, not after training, if this language's tokenizer is not installed."""
    if (code := _base(language)) in _TOKENIZERS:
        try:
            BLEU(tokenize=_TOKENIZERS[code])
        except RuntimeError:
            raise PbdmtError(
                f"BLEU for {language} needs MeCab. Install it: pip install 'sacrebleu[{code}]'"
            ) from None


@cache
def _moses(language: str) -> Callable[[str], str]:
    from sacremoses import MosesPunctNormalizer, MosesTokenizer  # slow to import

    punctuation = MosesPunctNormalizer(
        language, pre_replace_unicode_punct=True, post_remove_control_chars=True
    )
    tokenizer = MosesTokenizer(language)
    return lambda line: str(
        tokenizer.tokenize(punctuation.normalize(line), escape=False, return_str=True)
    )


def is_romanian(language: str) -> bool:
    return _base(language) == "ro"


def _papers_tokens(name: str, code: str, line: str) -> str:
    if name == NO_DIACRITICS and code == "ro":
        line = line.translate(_ROMANIAN)
    tokens = _moses(code)(line)
    return (
        re.sub(r"(\S)-(\S)", r"\1 ##AT##-##AT## \2", tokens) if name == COMPOUND_SPLIT else tokens
    )


class Metric:
    """A metric bound to its references, given as one list of lines for each reference set."""

    def __init__(self, name: str, language: str, references: Sequence[Sequence[str]]) -> None:
        check_scorable(language)
        code, self.lines = _base(language), len(references[0])
        if not self.lines or any(len(lines) != self.lines for lines in references):
            sizes = ", ".join(str(len(lines)) for lines in references)
            raise PbdmtError(f"references must be equally long and not empty; lines: {sizes}.")
        # The papers score Moses tokens, except where a language has its own segmenter.
        moses = name in ("tokenized_bleu", *VARIANTS) and code not in _TOKENIZERS
        self._prepare: Callable[[str], str] = partial(_papers_tokens, name, code) if moses else str
        prepared = [[self._prepare(line) for line in lines] for lines in references]
        self._metric: Any
        if name == "chrf":
            self._metric = CHRF(references=prepared)
        else:
            tokenize = "none" if moses else _TOKENIZERS.get(code, "13a")
            self._metric = BLEU(tokenize=tokenize, force=True, references=prepared)
        self.signature = str(self._metric.get_signature())
        if moses:
            self.signature += f"|pretok:moses-{code}|sacremoses:{version('sacremoses')}"
            self.signature += "|diacritics:no" * (name == NO_DIACRITICS and code == "ro")
            self.signature += "|compounds:split" * (name == COMPOUND_SPLIT)

    def statistics(self, hypotheses: Sequence[str]) -> Statistics:
        """Each sentence's counts [lines, n]. Their sum over any sample gives its score."""
        if len(hypotheses) != self.lines:
            raise PbdmtError(
                f"there are {len(hypotheses)} translations for {self.lines} references."
            )
        prepared = [self._prepare(line) for line in hypotheses]
        return np.array(self._metric._extract_corpus_statistics(prepared, None), dtype=np.float64)

    def from_counts(self, counts: Statistics) -> float:
        return float(self._metric._compute_score_from_stats(counts.tolist()).score)

    def score(self, hypotheses: Sequence[str]) -> float:
        return self.from_counts(self.statistics(hypotheses).sum(axis=0))
