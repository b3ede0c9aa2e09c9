"""When two sentences count as the same, for finding test sentences in training text."""

import hashlib
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pbdmt.corpus.writing_systems import length_in_letters

SENTENCE_ENDS = ".!?。؟۔।॥։።။។།"
FEWEST_TELLING_LETTERS = 30
"""A shorter sentence may well recur with another number, or within another line."""
CHANCE_OVERLAP = 0.2
"""Two samples of a text that repeats itself may have this share of their pairs in common."""


def dice(a: Set[str], b: Set[str]) -> float:
    """Dice's coefficient: 1 for equal sets, and 0 for sets with nothing in common."""
    return 2 * len(a & b) / max(1, len(a) + len(b))


class _Kept(dict[int, int | None]):
    """A table for `str.translate` that keeps letters, marks and digits. It fills as it is used."""

    def __missing__(self, code_point: int) -> int | None:
        is_kept = unicodedata.category(chr(code_point))[0] in "LMN"
        return self.setdefault(code_point, code_point if is_kept else None)


# Capitals lose what tells these apart: Turkish I is the capital of the dotless i, and Greek
# capitals have no accents.
_KEPT = _Kept(str.maketrans("ıάέήίόύώ[]", "iαεηιουω[]"))
_KEPT.update(str.maketrans(SENTENCE_ENDS, "." * len(SENTENCE_ENDS)))
_KEPT_BYTES = bytes(range(256)).lower().replace(b"!", b".").replace(b"?", b".")
_DROPPED_BYTES = bytes(code for code in range(128) if _KEPT[code] is None)
_FOLDED_DOTTED_I = "i\u0307"
_NUMBER_OR_NOTE = re.compile(r"\[\w{0,20}\]|[\d\[\]]")


class Forms(NamedTuple):
    exact: str
    """What is left of a line without its case, spacing and punctuation."""
    loose: set[str]
    """The same without numbers and footnote marks, of the line and of each of its sentences."""


def forms_of(line: str) -> Forms:
    if line.isascii():  # the same, several times as fast
        marked = line.encode().translate(_KEPT_BYTES, _DROPPED_BYTES).decode().strip(".")
    else:
        folded = unicodedata.normalize("NFKC", line).casefold()
        marked = folded.replace(_FOLDED_DOTTED_I, "i").translate(_KEPT).strip(".")
    letters = marked.strip(string.digits)
    if letters.isalpha():  # most lines are one sentence, with no number inside it
        return Forms(marked, {letters})
    exact = marked.replace(".", "").replace("[", "").replace("]", "")
    sentences = _NUMBER_OR_NOTE.sub("", marked).split(".")
    return Forms(exact, {"".join(sentences), *sentences})


def matching_form(line: str) -> str:
    return forms_of(line).exact


class HeldOut:
    """Lines to look for in other text, as they are or nearly so."""

    def __init__(self, lines: Iterable[str]) -> None:
        distinct = dict(map(forms_of, lines))
        self.exact = distinct.keys() - {""}
        lines_with = Counter(form for forms in distinct.values() for form in forms)
        # What several different lines have in common is a template, and no copy of any.
        self.loose = {
            form
            for form, count in lines_with.items()
            if count == 1 and length_in_letters(form) >= FEWEST_TELLING_LETTERS
        }

    def found_in(self, line: Forms) -> set[str]:
        """Return those of their forms that this line has."""
        found = self.loose & line.loose
        if line.exact in self.exact:
            found.add(line.exact)
        return found


def hash64(text: str) -> int:
    """Return a 64-bit hash that, unlike Python's own, is the same in every process."""
    return int.from_bytes(_digest(text))


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=8).digest()


def learned_hashes(line: Forms) -> bytes:
    """What a model keeps of a line that it learned from, in its file `LEARNED`."""
    hashes = _digest(line.exact)
    for form in line.loose:
        if form != line.exact and 3 * len(form) >= FEWEST_TELLING_LETTERS:  # an ideograph counts 3
            hashes += _digest(form)
    return hashes


class Learned:
    """The sentences that some models learned from, known by their hashes alone."""

    def __init__(self, files: Iterable[Path]) -> None:
        parts = [
            np.frombuffer(content, ">u8", len(content) // 8)
            for content in map(Path.read_bytes, files)
        ]
        self._hashes = np.concatenate([np.empty(0, np.uint64), *parts], dtype=np.uint64)
        self._hashes.sort()

    def __contains__(self, form: object) -> bool:
        if not len(self._hashes) or not isinstance(form, str):
            return False
        wanted = np.uint64(hash64(form))
        place = self._hashes.searchsorted(wanted)
        return bool(place < len(self._hashes) and self._hashes[place] == wanted)


def leaked_rows(
    rows: Sequence[Sequence[str]], training_lines: Iterable[str], learned: Learned
) -> Iterator[int]:
    """Yield the indices of the rows of which either side is in that text, or was learned."""
    held_out = HeldOut(side for row in rows for side in row)
    found = {form for form in held_out.exact | held_out.loose if form in learned}
    for line in training_lines:  # they stream past, so only the rows are in memory
        found |= held_out.found_in(forms_of(line))
    for index, row in enumerate(rows):
        if any(held_out.found_in(forms_of(side)) & found for side in row):
            yield index
