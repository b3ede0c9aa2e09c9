"""Demo text. Line i of a corpus has the same meaning in every language."""

from collections.abc import Iterator
from random import Random

from pbdmt.corpus.demo.languages import CONCEPTS, INVENTED, LANGUAGES
from pbdmt.corpus.demo.meanings import draw_clause
from pbdmt.study.specs import Generated


def generate(corpus: Generated, language: str) -> Iterator[str]:
    random = Random(corpus.seed)
    for _ in range(corpus.lines):
        words = LANGUAGES[language].words(draw_clause(random, corpus.domain))
        yield " ".join(words).capitalize() + "."


def dictionary(language: str) -> dict[str, str]:
    """From English words to an invented language's stems."""
    return {concept: INVENTED[language].forms[concept] for concept in CONCEPTS}
