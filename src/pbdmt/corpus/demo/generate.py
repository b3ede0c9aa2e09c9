"""Demo text. Line i of a corpus has the same meaning in every language."""

from collections.abc import Iterator
from random import Random

from pbdmt.corpus.demo.languages import CONCEPTS, INVENTED, LANGUAGES
from pbdmt.corpus.demo.meanings import NOUNS, draw_clause
from pbdmt.study.specs import Generated


def generate(corpus: Generated, language: str) -> Iterator[str]:
    random = Random(corpus.seed)
    for _ in range(corpus.lines):
        words = LANGUAGES[language].words(draw_clause(random, corpus.domain))
        yield " ".join(words).capitalize() + "."


def dictionary(language: str) -> list[tuple[str, str]]:
    """Each form of an English word, beside each form of its translation."""
    random, invented, pairs = Random(0), INVENTED[language], set[tuple[str, str]]()
    has = str.endswith if invented.prefixing else str.startswith
    for domain in [*NOUNS] * 1000:
        clause = draw_clause(random, domain)
        translation = invented.words(clause)
        for word in LANGUAGES["en"].words(clause):
            for concept in {word, word.removesuffix("s"), word[:-1], word[:-2]} & set(CONCEPTS):
                pairs |= {
                    (word, form) for form in translation if has(form, invented.forms[concept])
                }
    return sorted(pairs)
