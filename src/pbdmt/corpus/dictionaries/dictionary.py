"""Bilingual dictionaries, read or induced. The store keeps them in MUSE's format."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from pbdmt.corpus.demo.generate import true_dictionary
from pbdmt.corpus.dictionaries.word_alignment import likely_translations
from pbdmt.corpus.sources.read import open_side
from pbdmt.corpus.text import normalise, read_lines, stored_rows, write_lines
from pbdmt.errors import PbdmtError
from pbdmt.files.locations import Inputs
from pbdmt.files.versioned import write_json
from pbdmt.study.base import sides
from pbdmt.study.specs.dictionaries import DictionarySpec, InducedDictionarySpec

FILE = "pairs.txt"
PAIRS_READ = 100_000
"""Induction reads only this many pairs, since it holds all their possible word links in memory."""


def _parse(name: object, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Parse two words a line, with a space or a tab between them. Phrases are passed over."""
    for number, line in enumerate(lines, 1):
        words = normalise(line).split()
        if len(words) == 2:
            yield words[0], words[1]
            continue
        is_phrase_pair = line.strip().count("\t") == 1
        if words and not is_phrase_pair:
            raise PbdmtError(f"{name}, line {number}: expected a word and its translation.")


def word_pairs(path: Path) -> Iterator[tuple[str, str]]:
    return _parse(path, read_lines(path))


def _write(pairs: Iterable[tuple[str, str]], origin: object, out: Path) -> None:
    lines = [" ".join(pair) for pair in dict.fromkeys(pairs)]
    if not lines:
        raise PbdmtError(f"{origin} gives no word pair. Use another dictionary.")
    write_lines(out / FILE, lines)
    write_json(out / "counts.json", {"pairs": len(lines)})


def read_dictionary(spec: DictionarySpec, inputs: Inputs, out: Path) -> None:
    source, target = sides(spec.pair)
    if spec.file is None:
        _write(true_dictionary(target), spec.pair, out)
    else:
        name, lines = open_side(spec.file, source, inputs)
        _write(_parse(name, lines), name, out)


def induce_dictionary(spec: InducedDictionarySpec, inputs: Inputs, out: Path) -> None:
    rows = islice(stored_rows(inputs[spec.text], sides(spec.pair)), PAIRS_READ)
    _write(likely_translations(rows), f"induction from {spec.text}", out)
