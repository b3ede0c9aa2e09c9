"""Cutting a user's line into sentences to translate, and the text around them that is copied."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sentencex import segment

from pbdmt.corpus.text import is_letter, normalise

_ADDRESS = re.compile(r"(\w+://|www\.)\S+|\S+@\S+\.\S+")
"""A web or e-mail address."""


class Segment(NamedTuple):
    """The output is `before`, then the translation of `sentence`, and then `after`."""

    before: str
    sentence: str
    """It is empty where there is nothing to translate."""
    after: str


def _segment(text: str, is_known: Callable[[str], bool]) -> Segment:
    has_words = any(is_letter(c) and is_known(c) for c in _ADDRESS.sub("", text))
    if not has_words:
        return Segment(before=text, sentence="", after="")
    # Symbols that the model lacks, such as emoji, are carried over where they start or end it.
    unknown_symbols = {c for c in text if not c.isalnum() and not is_known(c)}
    copied = "".join(unknown_symbols) + " "
    sentence = text.strip(copied)
    start = len(text) - len(text.lstrip(copied))
    return Segment(before=text[:start], sentence=sentence, after=text[start + len(sentence) :])


def segments(
    line: str, language: str, is_known: Callable[[str], bool], *, split: bool
) -> Iterator[Segment]:
    """Yield a segment for each of the line's sentences or, without `split`, one for all of it.

    A model that learned single sentences stops after one, so each must go to it alone. `is_known`
    says whether the model's vocabulary has a character.
    """
    text = normalise(line)
    bare_language = language.partition("_")[0]  # without a script or a region
    sentences = segment(bare_language, text) if split else [text]
    for sentence in sentences:
        yield _segment(sentence.strip(), is_known)
