"""Bilingual dictionaries, read or induced. The store keeps them in MUSE's format."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pbdmt.corpus.demo.generate import dictionary
from pbdmt.corpus.read import side_lines
from pbdmt.corpus.text import is_letter, normalise, read_lines, stored_rows, write_lines
from pbdmt.corpus.token_store import Integers, spans
from pbdmt.errors import PbdmtError
from pbdmt.files import Inputs, write_json
from pbdmt.study.base import sides
from pbdmt.study.specs import DictionarySpec, InducedDictionarySpec

FILE = "pairs.txt"
PAIRS_READ = 100_000
"""Induction holds every word of a sentence beside every word of its translation."""
ROUNDS, MIN_PROBABILITY, MIN_LINKS = 8, 0.2, 1.5


def word_pairs(path: Path) -> Iterator[tuple[str, str]]:
    return _parsed(path, read_lines(path))


def _parsed(name: object, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Two words a line, with a space or a tab between. Phrases, around a tab, are passed over."""
    for number, line in enumerate(lines, 1):
        fields = normalise(line).split()
        if len(fields) == 2:
            yield fields[0], fields[1]
        elif fields and line.strip().count("\t") != 1:
            raise PbdmtError(f"{name}, line {number}: expected a word and its translation.")


def _write(pairs: Iterable[tuple[str, str]], origin: object, out: Path) -> None:
    lines = [" ".join(pair) for pair in dict.fromkeys(pairs)]
    if not lines:
        raise PbdmtError(f"{origin} gives no word pair. Use another dictionary.")
    write_lines(out / FILE, lines)
    write_json(out / "counts.json", {"pairs": len(lines)})


def read_dictionary(spec: DictionarySpec, inputs: Inputs, out: Path) -> None:
    if spec.file is None:
        _write(dictionary(sides(spec.pair)[1]), spec.pair, out)
    else:
        name, lines = side_lines(spec.file, sides(spec.pair)[0], inputs)
        _write(_parsed(name, lines), name, out)


def _words(line: str) -> list[str]:
    """Lower case, as in MUSE. The empty word stands for no word, which any word may translate."""
    return [
        "",
        *(
            "".join(run)
            for letters, run in groupby(line.lower().replace("@@ ", ""), is_letter)
            if letters
        ),
    ]


def _model_one(cell: Integers, position: Integers, given: Integers) -> NDArray[np.float64]:
    """IBM Model 1: expected links of each word pair, of which `given` is the conditioning word.

    Each candidate link names its word pair, `cell`, and the `position` that it might explain.
    """
    probability = np.ones(len(given))
    for _ in range(ROUNDS):
        share = probability[cell]
        links = np.bincount(cell, share / np.bincount(position, share)[position])
        probability = links / np.bincount(given, links)[given]
    return np.stack([links, probability])


def induce_dictionary(spec: InducedDictionarySpec, inputs: Inputs, out: Path) -> None:
    """Word pairs that Model 1 finds likely in both directions."""
    numbers: list[dict[str, int]] = [{"": 0}, {"": 0}]
    ids: list[list[int]] = [[], []]
    lengths = []
    for row in islice(stored_rows(inputs[spec.text], sides(spec.pair)), PAIRS_READ):
        if max(map(len, both := [_words(line) for line in row])) <= 40:
            lengths.append([len(words) for words in both])
            for known, found, words in zip(numbers, ids, both, strict=True):
                found += [known.setdefault(word, len(known)) for word in words]
    n, m = np.array(lengths, dtype=np.int64).reshape(-1, 2).T
    i = np.repeat(np.arange(n.sum()), np.repeat(m, n))  # every source position of a sentence ...
    j = spans(np.repeat(m.cumsum() - m, n), np.repeat(m, n))  # ... with every target position
    size, (source, target) = len(numbers[1]), (np.array(side, dtype=np.int64) for side in ids)
    pairs, cell = np.unique(source[i] * size + target[j], return_inverse=True)
    x, y = np.divmod(pairs, size)
    links, probability = np.sqrt(_model_one(cell, j, x) * _model_one(cell, i, y))
    kept = (probability >= MIN_PROBABILITY) & (links >= MIN_LINKS) & (x > 0) & (y > 0)
    first, second = (list(known) for known in numbers)
    found_pairs = ((first[a], second[b]) for a, b in zip(x[kept], y[kept], strict=True))
    _write(found_pairs, f"induction from {spec.text}", out)
