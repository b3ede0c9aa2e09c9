"""Demo text. Line i of a corpus has the same meaning in every language."""

from collections.abc import Iterator
from random import Random

from pbdmt.corpus.demo.languages import CONCEPTS, INVENTED, LANGUAGES
from pbdmt.corpus.demo.meanings import NOUNS, draw_clause
from pbdmt.study.settings.corpora import Generated

DICTIONARY_CLAUSES = 1000
"""The true dictionary has the word forms that occur in this many clauses of each domain."""


def generate(corpus: Generated, language: str) -> Iterator[str]:
    random = Random(corpus.seed)
    for _ in range(corpus.lines):
        words = LANGUAGES[language].words(draw_clause(random, corpus.domain))
        yield " ".join(words).capitalize() + "."


def _concepts_of(english_word: str) -> set[str]:
    """Return the concepts that a word may be a form of. Its ending has at most two letters."""
    stems = {english_word, english_word[:-1], english_word[:-2]}
    return stems.intersection(CONCEPTS)


def true_dictionary(language: str) -> list[tuple[str, str]]:
    """Pair each form of an English word with each form of its translation."""
    random = Random(0)
    invented = INVENTED[language]
    pairs = set[tuple[str, str]]()
    for domain in list(NOUNS) * DICTIONARY_CLAUSES:
        clause = draw_clause(random, domain)
        translation = invented.words(clause)
        for word in LANGUAGES["en"].words(clause):
            for concept in _concepts_of(word):
                forms = [form for form in translation if invented.is_form_of(form, concept)]
                pairs.update((word, form) for form in forms)
    return sorted(pairs)
