"""A user's line as sentences to translate, and as what is copied, having nothing to translate."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sentencex import segment

from pbdmt.corpus.text import is_letter, normalise

_ADDRESS = re.compile(r"(\w+://|www\.)\S+|\S+@\S+\.\S+")


class Segment(NamedTuple):
    before: str
    """Copied ahead of the translation."""
    sentence: str
    """Empty if all is copied."""
    after: str


def _segment(text: str, is_known: Callable[[str], bool]) -> Segment:
    if not any(is_letter(c) and is_known(c) for c in _ADDRESS.sub("", text)):
        return Segment(text, "", "")
    # Symbols that the model lacks, such as emoji, are carried over where they start or end it.
    loose = {c for c in text if not c.isalnum() and not is_known(c)}
    edges = "".join(loose) + " "
    sentence = text.strip(edges)
    start = len(text) - len(text.lstrip(edges))
    return Segment(text[:start], sentence, text[start + len(sentence) :])


def segments(
    line: str, language: str, is_known: Callable[[str], bool], *, split: bool
) -> Iterator[Segment]:
    """A model that learned single sentences stops after one, so each must go to it alone."""
    text = normalise(line)
    sentences = segment(language.partition("_")[0], text) if split else [text]
    for sentence in sentences:
        yield _segment(sentence.strip(), is_known)
