"""What a model knows of a language's marks and words, and text respelled to suit it."""

import math
import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache

import regex

from pbdmt.corpus.subwords.vocabulary import UNK, Vocabulary
from pbdmt.corpus.words import Words, script_of

APOSTROPHES = "'’‘ʼ`´′"
OPENING_QUOTES = '"“«„‟″'
CLOSING_QUOTES = '"”»″'
_ALIKE = (APOSTROPHES, "-‐‑‒−", "–—―", "șş", "ȘŞ", "țţ", "ȚŢ")
_IN_PLAIN_MARKS = {"…": "...", "–": " - ", "—": " - ", "―": " - ", "。": ".", "、": ","}
_WIDE = dict(zip(",.!?:;", "，。！？：；", strict=True))
_NARROW = str.maketrans({wide: f"{narrow} " for narrow, wide in _WIDE.items()})
_CJK = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_NARROW_AFTER_CJK = regex.compile(rf"(?<={_CJK.pattern})([,.!?:;])(?!\.) ?")
_QUOTE = regex.compile(f"[{OPENING_QUOTES}{CLOSING_QUOTES}]")
FAR_RARER = 1.5
"""A mark is replaced if its rank among the characters is this many times that of one alike.
Below that, each may be its own language's. Quotes always take their commonest form."""
FAR_EARLIER = 4
STEM = 5
"""A word that starts or ends with a known one of so many letters is no name."""
LONGEST_WORD = 40
WORDS_REMEMBERED = 2**16


class Spelling:
    """What one vocabulary knows of one language."""

    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self._vocabulary = vocabulary
        self._language = language
        texts = vocabulary.words.get(language)
        self.words = Words.of(texts) if texts else None
        self.knows = lru_cache(None)(self._knows)
        self.usual_case = lru_cache(WORDS_REMEMBERED)(self._usual_case)
        self.is_new = lru_cache(WORDS_REMEMBERED)(self._is_new)
        self._respelled = lru_cache(None)(self._respell)

    def _pieces(self, text: str) -> list[int]:
        return self._vocabulary.encode(text, self._language)[:-1]

    def _knows(self, character: str) -> bool:
        # Moses writes some characters as entities, and an imported model may normalise others.
        return character in self._vocabulary.characters or UNK not in self._pieces(character)

    # Marks

    @cached_property
    def _ranks(self) -> dict[str, int]:
        """Vocabularies list their entries from the commonest down."""
        characters = (token for token in self._vocabulary.tokens if len(token) == 1)
        return {character: rank for rank, character in enumerate(characters, 1)}

    def _commonest(self, character: str, alike: str, *, if_rarer_by: float = 1) -> str:
        known = [other for other in alike if self.knows(other)]
        best = min(known, key=lambda other: self._ranks.get(other, math.inf), default=character)
        is_rare = self._ranks.get(character, 0) > if_rarer_by * self._ranks.get(best, math.inf)
        return best if is_rare or character not in known else character

    def _respell(self, character: str) -> str:
        for alike in _ALIKE:
            if character in alike:
                character = self._commonest(character, alike, if_rarer_by=FAR_RARER)
        if self.knows(character):
            return character
        plain = _IN_PLAIN_MARKS.get(character) or unicodedata.normalize("NFKC", character)
        return next(
            (form for form in (plain, plain.lower()) if all(map(self.knows, form))), character
        )

    def _quote(self, mark: regex.Match[str]) -> str:
        before = mark.string[mark.start() - 1 : mark.start()]
        if before in " ([":
            return self._commonest(mark[0], OPENING_QUOTES)
        return self._commonest(mark[0], CLOSING_QUOTES + "“" * self.knows("„"))  # as in German

    def _widened(self, mark: regex.Match[str]) -> str:
        return _WIDE[mark[1]] if self.knows(_WIDE[mark[1]]) else mark[0]

    def with_known_marks(self, text: str) -> str:
        if _CJK.search(text):
            text = _NARROW_AFTER_CJK.sub(self._widened, text)
        elif not text.isascii():
            text = text.translate(_NARROW)
        return " ".join("".join(map(self._respelled, _QUOTE.sub(self._quote, text))).split())

    # Words

    def _lower(self, word: str) -> str:
        if self._has_dotless_i:
            word = word.replace("I", "ı").replace("İ", "i")
        return word.lower()

    def upper(self, text: str) -> str:
        return (text.replace("i", "İ") if self._has_dotless_i else text).upper()

    def capitalised(self, word: str) -> str:
        return self.upper(word[:1]) + word[1:]

    @cached_property
    def _has_dotless_i(self) -> bool:
        return self._language.partition("_")[0] in ("tr", "az", "crh", "gag")

    def _usual_case(self, word: str) -> str:
        """How a word is written inside a sentence."""
        lower = self._lower(word)
        if self.words:
            return self.words.usual.get(lower, lower)
        if lower == "i" and self._language.startswith("en"):
            return "I"
        forms = lower, self.capitalised(lower), self.upper(lower)
        return min(forms, key=self._cost)

    def _cost(self, form: str) -> tuple[bool, int, int]:
        """Fewer subwords show the commoner form. Any word may start a sentence, so between forms
        of as many, a capital must come far earlier in the vocabulary."""
        pieces = self._pieces(form)
        return (
            UNK in pieces,
            len(pieces),
            max(pieces, default=0) * (1 if form.islower() else FAR_EARLIER),
        )

    def _is_new(self, word: str) -> bool:
        """Whether training never showed it. Without a list, a word in many bits is taken so."""
        if self.words:
            return self._lower(word) not in self.words.usual
        return len(self._pieces(word)) > max(2, len(word) // 3)

    def _parts(self, word: str) -> Iterator[str]:
        lower = self._lower(word)
        for length in range(STEM, min(len(lower), LONGEST_WORD)):
            yield from (lower[:length], lower[-length:])

    def is_surely_name(self, new_word: str, *, capital_tells: bool) -> bool:
        assert self.words
        has_telling_capital = capital_tells and new_word[0].isupper()
        is_foreign = script_of(new_word) != self.words.script
        return is_foreign or (has_telling_capital and not self.words.capitalises_nouns)

    def is_name(self, word: str, script: str, previous: str, *, capital_tells: bool) -> bool:
        """Whether a word is best copied into a text of this script. Only a taught model can say."""
        words = self.words
        if not words or not self.is_new(word):
            return bool(words and word in words.rare_names and script_of(word) == script)
        if len(word) < 2 or script_of(word) != script:
            return False
        if self.is_surely_name(word, capital_tells=capital_tells):
            return True
        if words.capitalises_nouns and self._lower(previous) in words.before_nouns:
            return False
        stems = (words.usual[part] for part in self._parts(word) if part in words.usual)
        return word[0].isupper() and all(stem in words.rare_names for stem in stems)
