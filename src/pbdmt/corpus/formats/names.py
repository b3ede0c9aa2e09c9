"""What the names of files say of their languages."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from pbdmt.corpus.languages import indices_of_language

_EXTENSIONS = re.compile(r"(\.(gz|xz|bz2|txt|csv|tsv|sgml?|xml))+$", re.IGNORECASE)
_ENDS_IN_A_PAIR = re.compile(r"(^|[._])[a-z]{2}-[a-z]{2}$")
_CODE = "[A-Za-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_][A-Z]{2})?"  # perhaps with script and region
_LAST_CODE_OR_WORD = re.compile(rf"(?:^|[._-])({_CODE}|[A-Za-z]+)$")


def language_suffix(file_name: str) -> str:
    """Return the end of a name that may be a language, such as `de` of train.de.gz, or else ""."""
    stem = _EXTENSIONS.sub("", PurePath(file_name).name)
    if _ENDS_IN_A_PAIR.search(stem):  # as in OPUS's corpus.en-fr.xml, which is not French
        return ""
    suffix = _LAST_CODE_OR_WORD.search(stem)
    return suffix[1] if suffix else ""


def _words_for(language: str, file_name: str) -> list[int]:
    """Return the positions of the words in a file's name that stand for a language."""
    words = re.findall(r"[^\W\d_]+", PurePath(file_name).name)
    return indices_of_language(language, words)


def files_are_reversed(file_names: Sequence[str], languages: Sequence[str]) -> bool:
    """Tell whether two files' names say that the target's file comes first."""
    source, target = languages
    suffixes = [language_suffix(name) for name in file_names]
    source_files = indices_of_language(source, suffixes)
    target_files = indices_of_language(target, suffixes)
    if not source_files and not target_files:  # look at the other words, as in de_train.txt
        source_files = [n for n, name in enumerate(file_names) if _words_for(source, name)]
        target_files = [n for n, name in enumerate(file_names) if _words_for(target, name)]
    if not source_files and not target_files:
        return False
    # One name is enough, if the other says nothing against it.
    return source_files in ([1], []) and target_files in ([0], [])


def columns_are_reversed(file_name: str, languages: Sequence[str]) -> bool:
    """Tell whether a table's name has the target just before the source, as de-en.tsv for en-de."""
    source, target = languages
    source_words = _words_for(source, file_name)
    target_words = _words_for(target, file_name)
    return len(target_words) == 1 and source_words == [target_words[0] + 1]


def any_backwards(names: Sequence[str], languages: Sequence[str]) -> tuple[int, ...]:
    """Return all that these names can change in how their files are read, for a corpus's key.

    A number from 1 is a file whose columns are reversed. 0 means that two files swap places.
    """
    if len(languages) != 2:
        return ()
    reversals = []
    if len(names) == 2 and files_are_reversed(names, languages):
        reversals.append(0)
    for number, name in enumerate(names, 1):
        if columns_are_reversed(name, languages):
            reversals.append(number)
    return tuple(reversals)
