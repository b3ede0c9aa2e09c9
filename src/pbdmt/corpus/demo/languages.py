"""How each demo language says a clause. The invented ones have ISO 639's private-use codes."""

from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from pbdmt.corpus.demo.meanings import ADJECTIVES, NOUNS, PREPOSITIONS, VERBS, Clause, Phrase

CONCEPTS = sorted(
    {noun for kinds in NOUNS.values() for nouns in kinds.values() for noun in nouns}
    | {adjective for adjectives in ADJECTIVES.values() for adjective in adjectives}
    | {*VERBS, *PREPOSITIONS, "not"}
)
_GRAMMEMES = ["plural", "object", "place", "past", "class0", "class1", "class2", "the", "a"]


class English:
    def _phrase(self, phrase: Phrase) -> list[str]:
        words = [*filter(None, [phrase.adjective]), phrase.noun + "s" * phrase.plural]
        if phrase.definite or phrase.plural:
            return ["the" if phrase.definite else "some", *words]
        return ["an" if words[0][0] in "aeiou" else "a", *words]

    def words(self, clause: Clause) -> list[str]:
        singular = not clause.subject.plural
        if clause.negated:
            verb = ["did" if clause.past else "does" if singular else "do", "not", clause.verb]
        elif clause.past:
            verb = [clause.verb.removesuffix("e") + "ed"]
        else:
            verb = [clause.verb + "s" * singular]
        words = self._phrase(clause.subject) + verb
        if clause.object:
            words += self._phrase(clause.object)
        if clause.place:
            words += [clause.place[0], *self._phrase(clause.place[1])]
        return words


@dataclass(frozen=True)
class Invented:
    """Nouns fall into classes, with which adjectives and verbs agree; the class must be learnt."""

    consonants: str
    vowels: str
    order: str
    """Subject, Verb, Object and Place."""
    classes: int
    head_first: bool
    """Nouns precede adjectives and follow their prepositions, or the reverse."""
    prefixing: bool
    cases: bool
    articles: bool
    """Definiteness is a word that agrees with the noun, or else an affix."""

    @cached_property
    def forms(self) -> dict[str, str]:
        """A distinct form for each concept (two syllables) and grammeme (one)."""
        random = Random(self.consonants)
        syllables = [c + v for c in self.consonants for v in self.vowels]
        affixes = sorted(syllables, key=lambda _: random.random())
        rest = affixes[len(_GRAMMEMES) :]
        stems = sorted((a + b for a in rest for b in rest), key=lambda _: random.random())
        return dict(zip(_GRAMMEMES, affixes, strict=False)) | dict(
            zip(CONCEPTS, stems, strict=False)
        )

    def _word(self, stem: str, *grammemes: str | bool) -> str:
        affixes = "".join(self.forms[g] for g in grammemes if isinstance(g, str))
        return affixes + self.forms[stem] if self.prefixing else self.forms[stem] + affixes

    def _agreement(self, phrase: Phrase) -> tuple[str, str | bool]:
        return f"class{CONCEPTS.index(phrase.noun) % self.classes}", phrase.plural and "plural"

    def _phrase(self, phrase: Phrase, case: str | bool) -> list[str]:
        noun_class, number = self._agreement(phrase)
        definite = phrase.definite and not self.articles and "the"
        words = [self._word(phrase.noun, number, definite, self.cases and case)]
        if phrase.adjective:
            words.insert(self.head_first, self._word(phrase.adjective, noun_class, number))
        if self.articles:
            words.insert(0, self._word("the" if phrase.definite else "a", noun_class))
        return words

    def words(self, clause: Clause) -> list[str]:
        verb = self._word(clause.verb, clause.past and "past", *self._agreement(clause.subject))
        parts = {
            "S": self._phrase(clause.subject, False),
            "V": [self.forms["not"]] * clause.negated + [verb],
            "O": self._phrase(clause.object, "object") if clause.object else [],
            "P": [],
        }
        if clause.place:
            marker, phrase = [self.forms[clause.place[0]]], self._phrase(clause.place[1], "place")
            parts["P"] = marker + phrase if self.head_first else phrase + marker
        return [word for part in self.order for word in parts[part]]


INVENTED = {
    "qaa": Invented(
        "ktmnsrlv",
        "aeiou",
        "SPOV",
        2,
        head_first=False,
        prefixing=False,
        cases=True,
        articles=False,
    ),
    "qab": Invented(
        "bdgwyzhp", "aeiou", "VSOP", 3, head_first=True, prefixing=True, cases=False, articles=False
    ),
    "qac": Invented(
        "бвгдклмн", "аеиоу", "SVOP", 2, head_first=True, prefixing=False, cases=False, articles=True
    ),
    "qad": Invented(
        "fjcxrnlt", "äeiöü", "PSVO", 3, head_first=False, prefixing=False, cases=True, articles=True
    ),
}
# A relative with other words: a frozen body can only read a language that is built like its own.
INVENTED["qae"] = replace(INVENTED["qaa"], consonants="qfgzbdhw", vowels="áéíóú")
LANGUAGES: dict[str, English | Invented] = {"en": English(), **INVENTED}
