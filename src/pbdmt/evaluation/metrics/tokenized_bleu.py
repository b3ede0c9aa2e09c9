"""BLEU of Moses tokens, as the papers report it, and the variants that they call by that name.

Dropping diacritics and splitting compounds both raise the score.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.metadata import version

from pbdmt.evaluation.metrics.bleu import Bleu
from pbdmt.study.tables import Table

# Romanian's s and t are written with a cedilla or with a comma.
_WITHOUT_DIACRITICS = str.maketrans("ŞşȘșŢţȚțĂăÂâÎî", "SsSsTtTtAaAaIi")


@cache
def _moses_tokenizer(language: str) -> Callable[[str], str]:
    from sacremoses import MosesPunctNormalizer, MosesTokenizer  # slow to import

    # These are the steps of its `normalize`, which looks up each rule's pattern anew for each line.
    punctuation = MosesPunctNormalizer(language)
    rules = [*punctuation.REPLACE_UNICODE_PUNCTUATION, *punctuation.substitutions]
    compiled_rules = [(re.compile(pattern), replacement) for pattern, replacement in rules]
    tokenizer = MosesTokenizer(language)
    # Each call of these builds a set of thousands of letters.
    tokenizer.islower = lru_cache(tokenizer.islower)
    tokenizer.isanyalpha = lru_cache(tokenizer.isanyalpha)

    def tokenize(line: str) -> str:
        for pattern, replacement in compiled_rules:
            if pattern.search(line):
                line = pattern.sub(replacement, line)
        line = punctuation.remove_control_chars(line).strip()
        return str(tokenizer.tokenize(line, escape=False, return_str=True))

    return tokenize


@cache
def _moses_version() -> str:
    return version("sacremoses")


class TokenizedBleu(Bleu):
    name = "tokenized_bleu"
    label = "tokenized BLEU"

    @property
    def uses_moses(self) -> bool:
        """The papers score Moses tokens, except where a script has its own tokenizer."""
        return self.script_tokenizer is None

    @property
    def tokenizer(self) -> str:
        return self.script_tokenizer or "none"

    def preprocess(self, line: str) -> str:
        return (
            _moses_tokenizer(self.language_code)(line)
            if self.uses_moses
            else super().preprocess(line)
        )

    @property
    def signature(self) -> str:
        signature = super().signature
        if self.uses_moses:
            signature += f"|pretok:moses-{self.language_code}|sacremoses:{_moses_version()}"
        return signature


class NoDiacriticsBleu(TokenizedBleu):
    """Romanian loses its diacritics first, as is usual on WMT16. Other languages keep theirs."""

    name = "tokenized_bleu_no_diacritics"
    label = "tokenized BLEU, no Romanian diacritics"
    is_standard = False
    published_as = TokenizedBleu.name

    @classmethod
    def suits(cls, table: Table) -> bool:
        targets = {column.target_language.partition("_")[0] for column in table.columns}
        return "ro" in targets or "ron" in targets

    @property
    def removes_diacritics(self) -> bool:
        return self.uses_moses and self.language_code == "ro"

    def preprocess(self, line: str) -> str:
        if self.removes_diacritics:
            line = line.translate(_WITHOUT_DIACRITICS)
        return super().preprocess(line)

    @property
    def signature(self) -> str:
        signature = super().signature
        return f"{signature}|diacritics:no" if self.removes_diacritics else signature


class CompoundSplitBleu(TokenizedBleu):
    """A hyphenated compound counts as three tokens, as is usual on WMT14."""

    name = "compound_split_bleu"
    label = "compound-split BLEU"
    is_standard = False
    published_as = TokenizedBleu.name

    @classmethod
    def suits(cls, table: Table) -> bool:
        return table.compound_split

    def preprocess(self, line: str) -> str:
        tokens = super().preprocess(line)
        return re.sub(r"(\S)-(\S)", r"\1 ##AT##-##AT## \2", tokens) if self.uses_moses else tokens

    @property
    def signature(self) -> str:
        signature = super().signature
        return f"{signature}|compounds:split" if self.uses_moses else signature


class PretokenizedBleu(Bleu):
    """For text that is in tokens already, which a second tokenizer would cut further."""

    name = "pretokenized_bleu"
    label = "BLEU of the given tokens"
    is_standard = False

    @property
    def tokenizer(self) -> str:
        return "none"
