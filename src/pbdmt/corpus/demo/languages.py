"""How each demo language says a clause. The invented ones have ISO 639's private-use codes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from pbdmt.corpus.demo.meanings import ADJECTIVES, NOUNS, PREPOSITIONS, VERBS, Clause, Phrase


def _all_concepts() -> list[str]:
    concepts = {*VERBS, *PREPOSITIONS, "not"}
    concepts.update(*ADJECTIVES.values())
    for nouns_by_kind in NOUNS.values():
        concepts.update(*nouns_by_kind.values())
    return sorted(concepts)


CONCEPTS = _all_concepts()
"""The meanings that have a stem of their own."""
_GRAMMEMES = ["plural", "object", "place", "past", "class0", "class1", "class2", "the", "a"]
"""The meanings that are affixes or articles. `object` and `place` are cases."""


class English:
    def _noun_phrase(self, phrase: Phrase) -> list[str]:
        words = [f"{phrase.noun}s" if phrase.plural else phrase.noun]
        if phrase.adjective:
            words.insert(0, phrase.adjective)
        if phrase.definite:
            article = "the"
        elif phrase.plural:
            article = "some"
        elif words[0][0] in "aeiou":
            article = "an"
        else:
            article = "a"
        return [article, *words]

    def _verb_group(self, clause: Clause) -> list[str]:
        if clause.negated:
            present = "do" if clause.subject.plural else "does"
            return ["did" if clause.past else present, "not", clause.verb]
        if clause.past:
            return [clause.verb.removesuffix("e") + "ed"]
        return [clause.verb if clause.subject.plural else f"{clause.verb}s"]

    def words(self, clause: Clause) -> list[str]:
        words = self._noun_phrase(clause.subject) + self._verb_group(clause)
        if clause.object:
            words += self._noun_phrase(clause.object)
        if clause.place:
            preposition, place = clause.place
            words += [preposition, *self._noun_phrase(place)]
        return words


def _shuffled(items: Iterable[str], random: Random) -> list[str]:
    """Shuffle with Random.random() alone, which gives the same numbers in every Python."""
    return sorted(items, key=lambda _: random.random())


@dataclass(frozen=True, kw_only=True)
class Invented:
    """Nouns fall into classes, with which adjectives and verbs agree; the class must be learnt."""

    consonants: str
    vowels: str
    order: str
    """The order of Subject, Verb, Object and Place."""
    noun_classes: int
    head_first: bool
    """Whether nouns precede their adjectives and follow their prepositions, or the reverse."""
    prefixing: bool
    """Whether affixes precede the stem, or follow it."""
    has_cases: bool
    has_articles: bool
    """Whether definiteness is a word that agrees with the noun, or an affix."""

    @cached_property
    def forms(self) -> dict[str, str]:
        """A distinct form for each grammeme, of one syllable, and for each concept, of two."""
        random = Random(self.consonants)
        in_order = [consonant + vowel for consonant in self.consonants for vowel in self.vowels]
        syllables = _shuffled(in_order, random)
        affixes = syllables[: len(_GRAMMEMES)]
        others = syllables[len(_GRAMMEMES) :]
        stems = _shuffled([first + second for first in others for second in others], random)
        forms = dict(zip(_GRAMMEMES, affixes, strict=True))
        forms.update(zip(CONCEPTS, stems[: len(CONCEPTS)], strict=True))
        return forms

    def is_form_of(self, word: str, concept: str) -> bool:
        stem = self.forms[concept]
        return word.endswith(stem) if self.prefixing else word.startswith(stem)

    def _inflect(self, concept: str, grammemes: list[str]) -> str:
        stem = self.forms[concept]
        affixes = "".join([self.forms[grammeme] for grammeme in grammemes])
        return affixes + stem if self.prefixing else stem + affixes

    def _noun_class(self, phrase: Phrase) -> str:
        return f"class{CONCEPTS.index(phrase.noun) % self.noun_classes}"

    def _agreement(self, phrase: Phrase) -> list[str]:
        """Return the grammemes that an adjective or a verb takes from its noun."""
        grammemes = [self._noun_class(phrase)]
        if phrase.plural:
            grammemes.append("plural")
        return grammemes

    def _noun(self, phrase: Phrase, case: str | None) -> str:
        grammemes = []
        if phrase.plural:
            grammemes.append("plural")
        if phrase.definite and not self.has_articles:
            grammemes.append("the")
        if case and self.has_cases:
            grammemes.append(case)
        return self._inflect(phrase.noun, grammemes)

    def _noun_phrase(self, phrase: Phrase, case: str | None = None) -> list[str]:
        words = [self._noun(phrase, case)]
        if phrase.adjective:
            adjective = self._inflect(phrase.adjective, self._agreement(phrase))
            words = [*words, adjective] if self.head_first else [adjective, *words]
        if self.has_articles:
            article = "the" if phrase.definite else "a"
            words.insert(0, self._inflect(article, [self._noun_class(phrase)]))
        return words

    def _verb_group(self, clause: Clause) -> list[str]:
        grammemes = self._agreement(clause.subject)
        if clause.past:
            grammemes.insert(0, "past")
        verb = self._inflect(clause.verb, grammemes)
        return [self.forms["not"], verb] if clause.negated else [verb]

    def _place_phrase(self, preposition: str, place: Phrase) -> list[str]:
        adposition = self.forms[preposition]
        words = self._noun_phrase(place, case="place")
        return [adposition, *words] if self.head_first else [*words, adposition]

    def words(self, clause: Clause) -> list[str]:
        parts = {"S": self._noun_phrase(clause.subject), "V": self._verb_group(clause)}
        if clause.object:
            parts["O"] = self._noun_phrase(clause.object, case="object")
        if clause.place:
            parts["P"] = self._place_phrase(*clause.place)
        words = []
        for part in self.order:
            words += parts.get(part, [])
        return words


INVENTED = {
    "qaa": Invented(
        consonants="ktmnsrlv",
        vowels="aeiou",
        order="SPOV",
        noun_classes=2,
        head_first=False,
        prefixing=False,
        has_cases=True,
        has_articles=False,
    ),
    "qab": Invented(
        consonants="bdgwyzhp",
        vowels="aeiou",
        order="VSOP",
        noun_classes=3,
        head_first=True,
        prefixing=True,
        has_cases=False,
        has_articles=False,
    ),
    "qac": Invented(
        consonants="бвгдклмн",
        vowels="аеиоу",
        order="SVOP",
        noun_classes=2,
        head_first=True,
        prefixing=False,
        has_cases=False,
        has_articles=True,
    ),
    "qad": Invented(
        consonants="fjcxrnlt",
        vowels="äeiöü",
        order="PSVO",
        noun_classes=3,
        head_first=False,
        prefixing=False,
        has_cases=True,
        has_articles=True,
    ),
}
# A relative with other words: a frozen body can only read a language that is built like its own.
INVENTED["qae"] = replace(INVENTED["qaa"], consonants="qfgzbdhw", vowels="áéíóú")
LANGUAGES: dict[str, English | Invented] = {"en": English(), **INVENTED}
