"""The BLEUs and chrF. sacreBLEU computes them all, from raw hypotheses and references in NFC."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from pbdmt.corpus.languages import parse_language
from pbdmt.corpus.writing_systems import script_shares
from pbdmt.errors import PbdmtError

LABELS = {"bleu": "BLEU", "chrf": "chrF", "tokenized_bleu": "tokenized BLEU"}
NO_DIACRITICS, COMPOUND_SPLIT = "tokenized_bleu_no_diacritics", "compound_split_bleu"
VARIANTS = {
    NO_DIACRITICS: "tokenized BLEU, no Romanian diacritics",
    COMPOUND_SPLIT: "compound-split BLEU",
}
"""What papers also call tokenized BLEU. Both raise the score."""

_ROMANIAN = str.maketrans("ŞşȘșŢţȚțĂăÂâÎî", "SsSsTtTtAaAaIi")  # with a cedilla or a comma

_MECAB = {"ja": "ja-mecab", "ko": "ko-mecab"}
ENOUGH_OF_A_SCRIPT = 0.25
"""A share of the references' letters. Chinese or Thai text may have many Latin ones."""
LINES_AT_ONCE = 1000
"""sacreBLEU keeps every n-gram of its references, which for chrF is 70 kB a line."""

Statistics = NDArray[np.float64]


def _base(language: str) -> str:
    return parse_language(language.partition("_")[0]).partition("_")[0]


def check_scorable(language: str) -> None:
    """Fail now, not after training, if this language's tokenizer is not installed."""
    if (code := language.partition("_")[0]) in ("ja", "jpn", "ko", "kor"):
        _check_installed(_MECAB[_base(code)])


def _check_installed(tokenizer: str) -> None:
    try:
        BLEU(tokenize=tokenizer)
    except RuntimeError:
        code = tokenizer.removesuffix("-mecab")
        raise PbdmtError(
            f"BLEU for {code} needs MeCab. Install it: pip install 'sacrebleu[{code}]'"
        ) from None


def _word_splitter(code: str, references: Iterable[str]) -> str | None:
    """sacreBLEU's tokenizer for a script whose words spaces do not part."""
    shares = script_shares(references)
    east_asian = shares["han"] + shares["kana"] + shares["hangul"]
    if code in _MECAB and east_asian >= ENOUGH_OF_A_SCRIPT:
        return _MECAB[code]
    if shares["unspaced"] + shares["kana"] >= ENOUGH_OF_A_SCRIPT:
        return "char"
    return "zh" if shares["han"] >= ENOUGH_OF_A_SCRIPT or (code == "zh" and shares["han"]) else None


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
    return language.partition("_")[0] in ("ro", "ron")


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
        code = _base(language)
        self.name = name
        self.lines = len(references[0])
        if not self.lines or any(len(lines) != self.lines for lines in references):
            sizes = ", ".join(str(len(lines)) for lines in references)
            raise PbdmtError(f"references must be equally long and not empty; lines: {sizes}.")
        splitter = _word_splitter(code, chain.from_iterable(references))
        if splitter and splitter in _MECAB.values() and name != "chrf":
            _check_installed(splitter)
        # The papers score Moses tokens, except where a script has its own tokenizer.
        self._moses_for = code if name in ("tokenized_bleu", *VARIANTS) and not splitter else None
        self._tokenize = "none" if self._moses_for else splitter or "13a"
        self._composed_a_line = False
        self._references = [self._prepared(lines) for lines in references]
        self._part = lru_cache(maxsize=3)(self._bound_from)

    def _prepared(self, lines: Sequence[str]) -> list[str]:
        """Models learn and write NFC, and é is the same letter as e with an accent after it."""
        composed = [unicodedata.normalize("NFC", line) for line in lines]
        self._composed_a_line |= composed != list(lines)
        if self._moses_for:
            return [_papers_tokens(self.name, self._moses_for, line) for line in composed]
        return composed

    def _bound_from(self, start: int) -> Any:
        references = [lines[start : start + LINES_AT_ONCE] for lines in self._references]
        if self.name == "chrf":
            return CHRF(references=references)
        return BLEU(tokenize=self._tokenize, force=True, references=references)

    @cached_property
    def _metric(self) -> Any:
        return self._part(0)

    @property
    def signature(self) -> str:
        """Of all that it has scored so far."""
        parts = [str(self._metric.get_signature())]
        if self._moses_for:
            parts += [f"pretok:moses-{self._moses_for}", f"sacremoses:{version('sacremoses')}"]
        if self.name == NO_DIACRITICS and self._moses_for == "ro":
            parts.append("diacritics:no")
        if self.name == COMPOUND_SPLIT and self._moses_for:
            parts.append("compounds:split")
        if self._composed_a_line:
            parts.append("unicode:NFC")
        return "|".join(parts)

    def statistics(self, hypotheses: Sequence[str]) -> Statistics:
        """Each sentence's counts [lines, n]. Their sum over any sample gives its score."""
        if len(hypotheses) != self.lines:
            raise PbdmtError(
                f"there are {len(hypotheses)} translations for {self.lines} references."
            )
        counts = []
        for start in range(0, self.lines, LINES_AT_ONCE):
            prepared = self._prepared(hypotheses[start : start + LINES_AT_ONCE])
            counts += self._part(start)._extract_corpus_statistics(prepared, None)
        return np.array(counts, dtype=np.float64)

    def from_counts(self, counts: Statistics) -> float:
        return float(self._metric._compute_score_from_stats(counts.tolist()).score)

    def score(self, hypotheses: Sequence[str]) -> float:
        return self.from_counts(self.statistics(hypotheses).sum(axis=0))
