"""Capitals and titles are translated in their usual case, and then get theirs back."""

from collections.abc import Callable

import regex

from pbdmt.corpus.words import WORD
from pbdmt.decoding.spelling import APOSTROPHES, Spelling

SHORT_WORD = 3
"""A title may leave a word of so many letters in lower case."""
_WITHOUT_CASE = regex.compile(r"[\p{Lo}--[ªº]]", regex.V1)
_FIRST_LETTER = regex.compile(r"^[\p{P} ]*\p{Ll}")


def _with_first_letter(text: str, change: Callable[[str], str]) -> str:
    return _FIRST_LETTER.sub(lambda start: start[0][:-1] + change(start[0][-1]), text)


class Case:
    """How a sentence is capitalised: in capitals, as a title, in lower case, or as usual."""

    def __init__(self, text: str, spelling: Spelling) -> None:
        self._spelling = spelling
        # What follows an apostrophe, as in "don't", is no word to capitalise.
        words = [
            word[0]
            for word in WORD.finditer(text)
            if text[word.start() - 1 : word.start()] not in list(APOSTROPHES)
        ]
        if _WITHOUT_CASE.search(text):  # its few letters with a case say nothing of the sentence
            words = []
        capitals = [word for word in words[1:] if word[0].isupper()]
        is_lone_acronym = len(words) == 1 and not spelling.usual_case(words[0]).islower()
        self.is_upper = text.isupper() and not is_lone_acronym and len("".join(words)) > 1
        has_small_word = any(word.islower() and len(word) > SHORT_WORD for word in words)
        self.is_title = (
            not self.is_upper
            and not has_small_word
            and len(self._common(capitals)) >= min(2, len(words) - 1) > 0
        )
        self._has_every_capital = len(capitals) == len(words) - 1
        self.is_lower = text.islower() and len(words) > 1 and text[0].isalpha()

    def _common(self, words: list[str]) -> list[str]:
        spelling = self._spelling
        return [
            w
            for w in words
            if w.istitle() and spelling.usual_case(w).islower() and not spelling.is_new(w)
        ]

    @property
    def capitals_tell(self) -> bool:
        return not self.is_upper and not self.is_title

    def usual(self, text: str) -> str:
        """Return the text as training text has it, but for new words, which may be names."""
        spelling = self._spelling

        def recased(match: regex.Match[str]) -> str:
            word = match[0]
            # Shorter ones may be acronyms, as US is.
            is_stressed = word.isupper() and len(word) > SHORT_WORD and not spelling.is_new(word)
            if self.capitals_tell and not self.is_lower and not (is_stressed and spelling.words):
                return word
            return spelling.usual_case(word)

        recased_text = WORD.sub(recased, text)
        if recased_text == text and not self.is_lower:
            return text
        return _with_first_letter(recased_text, spelling.capitalised)

    def restored(self, translation: str, target: Spelling) -> str:
        if self.is_upper:
            return target.upper(translation)
        if self.is_title:
            shortest = 0 if self._has_every_capital else SHORT_WORD
            words = translation.split(" ")
            return " ".join(
                _with_first_letter(word, target.capitalised) if len(word) > shortest else word
                for word in words
            )
        first = WORD.match(translation) if self.is_lower else None
        return target.usual_case(first[0]) + translation[first.end() :] if first else translation
