"""The share of outputs that are not in the language that was asked for."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from pbdmt.corpus.text import is_letter
from pbdmt.evaluation.metrics import Statistics

OFF_TARGET = "off_target"
ORDERS, SMOOTHING = (1, 2, 3, 4), 0.1


def _grams(line: str) -> list[str]:
    words = "".join(c if is_letter(c) else " " for c in line.lower()).split()
    padded = [f" {word} " for word in words]
    return [w[i : i + n] for w in padded for n in ORDERS for i in range(len(w) - n + 1)]


class Identifier:
    """Naive Bayes on character n-grams. It learns from the study, so it knows any language."""

    def __init__(self, samples: Mapping[str, Iterable[str]]) -> None:
        self.languages = sorted(samples)
        counts = [Counter(g for line in samples[c] for g in _grams(line)) for c in self.languages]
        self._rows = {gram: row for row, gram in enumerate(sorted(set[str]().union(*counts)))}
        table = np.array([[count[gram] for count in counts] for gram in self._rows]) + SMOOTHING
        self._log_p = np.log(table / table.sum(0))  # [grams, languages]

    def __call__(self, line: str) -> str | None:
        """None for a line without a letter that any sample has."""
        rows = [self._rows[gram] for gram in _grams(line) if gram.strip() and gram in self._rows]
        return self.languages[self._log_p[rows].sum(0).argmax()] if rows else None


class OffTarget:
    """It has the methods of a `Metric`, and so gets an interval in the same way."""

    def __init__(self, identify: Identifier, language: str) -> None:
        self.identify, self.language = identify, language
        self.signature = f"naive-bayes|chars:1-{ORDERS[-1]}|among:{'+'.join(identify.languages)}"

    def statistics(self, hypotheses: Sequence[str]) -> Statistics:
        return np.array([[self.identify(line) != self.language, 1.0] for line in hypotheses])

    def from_counts(self, counts: Statistics) -> float:
        return float(counts[0] / counts[1])
