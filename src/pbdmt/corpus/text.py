"""Text with one sentence a line: reading it, writing it, and normalising its lines.

Where a file has any LF, only that ends a line: CR and U+2028 are content.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TypeVar, cast

from pbdmt.corpus.charsets import text_lines
from pbdmt.corpus.compression import decompressed
from pbdmt.errors import PbdmtError

T = TypeVar("T")
Line = TypeVar("Line", bound=Sequence[str])
"""A sentence, or a tuple of a sentence and the name of its document."""
Row = tuple[str, ...]
"""One sentence in each language of a corpus."""

SEGMENTED = "␞"
"""This starts a line that is already in a release's subwords. Cleaning takes it for punctuation."""

# Joiners (U+200C, U+200D) are spelling in Persian and Indic scripts, so they stay.
INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff]")


def read_lines(path: Path, *, lenient: bool = False) -> Iterator[str]:
    """Yield the lines of a plain or compressed file, or of a pipe.

    The text is in UTF-8, unless a byte order mark says otherwise.
    """
    with path.open("rb") as file:
        stream = decompressed(file, path, path.stat().st_size)
        yield from text_lines(stream, path, lenient=lenient)


def aligned(sides: Sequence[tuple[object, Iterator[Line]]]) -> Iterator[tuple[Line, ...]]:
    """Yield line i of all sides together. Each side is a name for messages, and its lines."""
    for rows_read, row in enumerate(zip_longest(*(lines for _, lines in sides))):
        if None in row:
            _require_blank_rest(sides, row, rows_read)
            return
        yield cast(tuple[Line, ...], row)


def _require_blank_rest(
    sides: Sequence[tuple[object, Iterator[Line]]],
    next_lines: Sequence[Line | None],
    rows_read: int,
) -> None:
    """Refuse sides of unequal length, unless all that the longer ones have left is blank."""
    reports = []
    has_more_text = False
    for (name, rest), next_line in zip(sides, next_lines, strict=True):
        count = rows_read
        if next_line is not None:
            for line in chain([next_line], rest):
                count += 1
                if "".join(line).strip():
                    has_more_text = True
        reports.append(f"{name} has {count} lines")
    if has_more_text:
        raise PbdmtError(f"{', but '.join(reports)}. Line i must be the same sentence in each.")


def read_aligned(paths: Sequence[Path]) -> Iterator[Row]:
    return aligned([(path, read_lines(path)) for path in paths])


def write_aligned(paths: Sequence[Path], rows: Iterable[Sequence[str]]) -> int:
    """Write column i to file i, and return the number of rows."""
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
    """Return where a corpus in the store keeps one language."""
    return folder / f"{language}.txt"


def text_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.txt"))


def stored_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a `text_file`. Where shards were joined, it is a folder of their files."""
    shards = sorted(path.iterdir()) if path.is_dir() else [path]
    for shard in shards:
        yield from read_lines(shard)


def stored_rows(folder: Path, languages: Iterable[str]) -> Iterator[Row]:
    paths = [text_file(folder, language) for language in languages]
    return aligned([(path, stored_lines(path)) for path in paths])


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Yield lists of `size` items, of which the last may be shorter."""
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def normalise(line: str) -> str:
    """Return a sentence as models see it: with single spaces and no invisible characters.

    The Unicode form is NFC, since NFKC would turn Chinese punctuation into ASCII.
    """
    if line.startswith(SEGMENTED):
        # NFC would change some released subwords, such as those with U+095B, into unknown ones.
        return " ".join(line.split())
    visible = line if line.isprintable() else INVISIBLE.sub("", line)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def single_line(text: str) -> str:
    """Replace the tabs and line breaks in a cell or a segment, so that a TSV can hold it."""
    parts = map(str.strip, text.replace("\t", "\n").split("\n"))
    return " ".join(filter(None, parts))


def is_letter(character: str) -> bool:
    """Tell whether this is a letter or a combining mark, which in many scripts is a vowel."""
    return unicodedata.category(character)[0] in "LM"
