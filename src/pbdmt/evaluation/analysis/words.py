"""The words of a line, as BLEU counts them."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

from pbdmt.evaluation.metrics.bleu import Bleu

Words = tuple[str, ...]
Splitter = Callable[[str], Words]

_LINES_KEPT = 2**17


def word_splitter(language: str, references: Sequence[Sequence[str]]) -> Splitter:
    """In a script without spaces, a word is what BLEU's tokenizer makes: often one character."""
    tokenize = Bleu(language, references).preprocess

    @lru_cache(maxsize=_LINES_KEPT)
    def split(line: str) -> Words:
        return tuple(tokenize(unicodedata.normalize("NFC", line)).split())

    return split
