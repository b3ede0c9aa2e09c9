"""Words, numbers and markers, and what a model knows of the words that it was trained on."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import regex

MARKERS = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4\ufdd5"
"""Each stands for something that is copied. Unicode keeps these out of all real text."""
WORDS_FILE = "words.json"

SPACED_LETTER = (
    r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}"
    r"\p{Myanmar}\p{Tibetan}ー]]"
)
"""A letter of a script whose words end at spaces. Korean adds its particles without one."""
WORD = regex.compile(rf"{SPACED_LETTER}+", regex.V1)
NUMBER = regex.compile(r"\d+(?:[.,:/-]\d+)*")
_THOUSANDS = regex.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}(?!\d))")


def numbers_in(text: str) -> list[str]:
    """Each number by its digits alone, since languages differ in the marks between them."""
    found = NUMBER.findall(_THOUSANDS.sub(",", text))
    return ["".join(str(unicodedata.digit(c)) for c in each if c.isdecimal()) for each in found]


def script_of(word: str) -> str:
    """Name the script of a word's first letter, as in LATIN."""
    return unicodedata.name(word[0], "").partition(" ")[0]


@dataclass(frozen=True)
class Words:
    """One language's side of the training pairs."""

    usual: dict[str, str]
    """Each word by its lower case, as it is mostly written inside a sentence."""
    rare_names: frozenset[str]
    """The words that translations copy, and that are too rare to be learned one by one."""
    before_nouns: frozenset[str]
    """The words after which a capitalised one is seldom a name, such as German's articles."""
    new_share: float
    """The share of the words of similar text that are not among them (Good, 1953)."""
    longest: int
    """Nearly no sentence has more characters than this."""
    script: str

    @cached_property
    def capitalises_nouns(self) -> bool:
        common = [form for form in self.usual.values() if form not in self.rare_names]
        return 4 * sum(form[0].isupper() for form in common) > len(common)

    def as_json(self) -> dict[str, Any]:
        lists = {name: sorted(getattr(self, name)) for name in ("rare_names", "before_nouns")}
        figures = {name: getattr(self, name) for name in ("new_share", "longest", "script")}
        return {"forms": sorted(self.usual.values()), **lists, **figures}

    @classmethod
    def of(cls, texts: Iterable[dict[str, Any]]) -> "Words":
        """Join what `as_json` gave for several texts of one language."""
        texts = list(texts)
        return cls(
            usual={form.lower(): form for text in texts for form in text["forms"]},
            rare_names=frozenset(name for text in texts for name in text["rare_names"]),
            before_nouns=frozenset(word for text in texts for word in text["before_nouns"]),
            new_share=max(text["new_share"] for text in texts),
            longest=max(text["longest"] for text in texts),
            script=Counter(text["script"] for text in texts).most_common(1)[0][0],
        )
