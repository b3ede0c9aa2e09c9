"""Lines of text. Where a file has any LF, only that ends a line: CR and U+2028 are content."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TypeVar, cast

from pbdmt.corpus.streams import lines_of, recoded, unpacked, without_lone_returns
from pbdmt.errors import PbdmtError

T = TypeVar("T")
Line = TypeVar("Line", bound=Sequence[str])
"""A text, or one with its document's name."""

# Joiners (U+200C, U+200D) are spelling in Persian and Indic scripts, so they stay.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff]")


def read_lines(path: Path, *, lenient: bool = False) -> Iterator[str]:
    """The lines of a plain or compressed file, or of a pipe: UTF-8, or as its first bytes say."""
    with path.open("rb") as file:
        stream = recoded(unpacked(file, path, path.stat().st_size), path)
        yield from lines_of(without_lone_returns(stream), path, lenient=lenient)


def stored_lines(path: Path) -> Iterator[str]:
    """The lines of a `text_file`. Where shards were joined, it is a folder of their files."""
    for part in sorted(path.iterdir()) if path.is_dir() else [path]:
        yield from read_lines(part)


def aligned(sides: Sequence[tuple[object, Iterator[Line]]]) -> Iterator[tuple[Line, ...]]:
    """Line i of every named side, together. Only blank last lines may make sides unequal."""
    for done, row in enumerate(zip_longest(*(lines for _, lines in sides))):
        if None in row:
            sizes, has_text = [], False
            for (name, rest), first in zip(sides, row, strict=True):
                size = done
                for line in chain([first], rest) if first is not None else ():
                    size += 1
                    has_text = has_text or bool("".join(line).strip())
                sizes.append(f"{name} has {size} lines")
            if has_text:
                raise PbdmtError(
                    f"{', but '.join(sizes)}. Line i must be the same sentence in each."
                )
            return
        yield cast(tuple[Line, ...], row)


def read_aligned(paths: Sequence[Path]) -> Iterator[tuple[str, ...]]:
    return aligned([(path, read_lines(path)) for path in paths])


def stored_rows(folder: Path, languages: Iterable[str]) -> Iterator[tuple[str, ...]]:
    paths = [text_file(folder, language) for language in languages]
    return aligned([(path, stored_lines(path)) for path in paths])


def write_aligned(paths: Sequence[Path], rows: Iterable[Sequence[str]]) -> int:
    """Write column i to file i, and count the rows."""
    count = 0
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("wb")) for path in paths]
        for row in rows:
            for file, line in zip(files, row, strict=True):
                file.write(line.encode() + b"\n")
            count += 1
    return count


def write_lines(path: Path, lines: Iterable[str]) -> None:
    write_aligned([path], ([line] for line in lines))


def text_file(folder: Path, language: str) -> Path:
    """Where a corpus in the store keeps one language."""
    return folder / f"{language}.txt"


def text_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.txt"))


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def normalise(line: str) -> str:
    """A sentence as models see it. NFC, since NFKC would turn Chinese punctuation into ASCII."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", line)).split())


def flat(text: str) -> str:
    """A cell or a segment as one line that a TSV can hold."""
    return " ".join(filter(None, map(str.strip, text.replace("\t", "\n").split("\n"))))


def is_letter(character: str) -> bool:
    """Marks count: in many scripts they are the vowels."""
    return unicodedata.category(character)[0] in "LM"


class _Content(dict[int, int | None]):
    """A table for `str.translate` that keeps letters, marks and digits. It fills as it is used."""

    def __missing__(self, code: int) -> int | None:
        return self.setdefault(code, code if unicodedata.category(chr(code))[0] in "LMN" else None)


# Capitals lose what tells these apart: Turkish I is the capital of the dotless i, and Greek
# capitals have no accents.
_CONTENT = _Content(zip(map(ord, "ıάέήίόύώ"), map(ord, "iαεηιουω"), strict=True))


def content(line: str) -> str:
    """What is left of a sentence without case, spacing and punctuation."""
    folded = unicodedata.normalize("NFKC", line).casefold()
    return folded.replace("i\u0307", "i").translate(_CONTENT)  # a dotted capital I folds to that


def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())
