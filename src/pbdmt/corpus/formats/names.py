"""What files' names say of their languages."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from pbdmt.corpus.languages import naming

_SUFFIXES = re.compile(r"(\.(gz|xz|bz2|txt|csv|tsv|sgml?|xml))+$", re.IGNORECASE)


def ending(name: str) -> str:
    """The part of a name that says the language, if any does."""
    name = _SUFFIXES.sub("", PurePath(name).name)
    if re.search(r"(^|[._])[a-z]{2}-[a-z]{2}$", name):  # a pair, as in OPUS's corpus.en-fr.xml
        return ""
    variety = "(?:[-_][A-Z][a-z]{3})?(?:[-_][A-Z]{2})?"
    last = re.search(rf"(?:^|[._-])([A-Za-z]{{2,3}}{variety}|[A-Za-z]+)$", name)
    return last[1] if last else ""


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", PurePath(name).name)


def files_backwards(names: Sequence[str], languages: Sequence[str]) -> bool:
    """Two files' names give their languages in the other order, by their end or another word."""
    found = [naming(language, [ending(name) for name in names]) for language in languages]
    if not any(found):  # as in de_train.txt
        found = [
            [n for n, name in enumerate(names) if naming(language, _words(name))]
            for language in languages
        ]
    return found in ([[1], [0]], [[1], []], [[], [0]])


def columns_backwards(name: str, languages: Sequence[str]) -> bool:
    """A table's name has the two languages in the other order, as gu-en.tsv has for en-gu."""
    first, second = (naming(language, _words(name)) for language in languages)
    return len(first) == len(second) == 1 and first[0] == second[0] + 1


def any_backwards(names: Sequence[str], languages: Sequence[str]) -> tuple[int, ...]:
    """All that names can change in a reading: which files they turn round, counted from 1.

    0 stands for the order of two files.
    """
    if len(languages) != 2:
        return ()
    turned = [n for n, name in enumerate(names, 1) if columns_backwards(name, languages)]
    if len(names) == 2 and files_backwards(names, languages):
        turned.insert(0, 0)
    return tuple(turned)
