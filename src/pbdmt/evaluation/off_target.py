"""The classifier behind the metric `off_target`: which of a study's languages a line is in."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pbdmt.corpus.text import is_letter

LONGEST_NGRAM = 4
SMOOTHING = 0.1
"""It is added to every count, so that one unseen n-gram rules no language out."""


def _character_ngrams(line: str) -> Iterator[str]:
    """The n-grams of each word, with a space to mark either end of it."""
    letters = "".join(character if is_letter(character) else " " for character in line.lower())
    for word in letters.split():
        padded = f" {word} "
        for n in range(1, LONGEST_NGRAM + 1):
            for start in range(len(padded) - n + 1):
                yield padded[start : start + n]


class Identifier:
    """Naive Bayes on character n-grams. It learns from the study, so it knows any language."""

    def __init__(self, samples: Mapping[str, Iterable[str]]) -> None:
        """`samples` has some lines of each language. It learns from them when first asked."""
        self.languages = sorted(samples)
        self._samples = samples

    @property
    def signature(self) -> str:
        return f"naive-bayes|chars:1-{LONGEST_NGRAM}|among:{'+'.join(self.languages)}"

    @cached_property
    def _model(self) -> tuple[dict[str, int], NDArray[np.float64]]:
        """Each n-gram's row, and log P(n-gram | language), [n-grams, languages]."""
        counters = []
        for language in self.languages:
            counter = Counter[str]()
            for line in self._samples[language]:
                counter.update(_character_ngrams(line))
            counters.append(counter)
        ngrams = sorted(set[str]().union(*counters))
        counts = np.array([[counter[ngram] for counter in counters] for ngram in ngrams])
        smoothed = counts + SMOOTHING
        row_of = {ngram: row for row, ngram in enumerate(ngrams)}
        return row_of, np.log(smoothed / smoothed.sum(axis=0))

    def __call__(self, line: str) -> str | None:
        """The likeliest language, or None for a line without a letter that any sample has."""
        row_of, log_probabilities = self._model
        ngrams = (ngram for ngram in _character_ngrams(line) if ngram != " ")
        rows = [row_of[ngram] for ngram in ngrams if ngram in row_of]
        if not rows:
            return None
        log_likelihoods = log_probabilities[rows].sum(axis=0)  # [languages]
        return self.languages[int(log_likelihoods.argmax())]
