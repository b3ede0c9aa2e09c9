"""From bytes to lines of text: character encodings, line ends, and bytes that are not text."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from pbdmt.corpus.compression import blocks_of
from pbdmt.errors import PbdmtError

MAX_LINE_CHARACTERS = 10_000_000
SAVE_AS_UTF8 = "Save the text as UTF-8, for example with iconv."
DAMAGE = "\0"
"""This stands for a byte that is not text, in a line that was read leniently."""
MAX_DAMAGED_SHARE = 0.005
"""A file in which more of the lines are damaged is taken to be in another encoding."""

# UTF-32 comes first, since its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
"""A NUL, or what `surrogateescape` makes of a byte that is not UTF-8."""


class UndecodableError(PbdmtError):
    """The bytes are not text. A caller that takes an encoding adds its option to the message."""


def decoded(blocks: Iterator[bytes], name: object, encoding: str | None = None) -> Iterator[str]:
    """Decode a file block by block. A byte order mark overrides `encoding`."""
    first = next(blocks, b"")
    marked = (codec for mark, codec in _BYTE_ORDER_MARKS.items() if first.startswith(mark))
    encoding = next(marked, encoding or "utf-8")
    errors = "strict"
    if codecs.lookup(encoding).name == "utf-8":  # `checked_lines` can name the line of a bad byte
        encoding, errors = "utf-8-sig", "surrogateescape"
    try:
        yield from codecs.iterdecode(chain([first], blocks), encoding, errors)
    except UnicodeError as error:
        raise UndecodableError(
            f"{name} is not valid {encoding} ({error}). {SAVE_AS_UTF8}"
        ) from None


def whole_lines(texts: Iterator[str], name: object) -> Iterator[list[str]]:
    """Yield the lines that each block of text completes, and refuse one that would fill memory."""
    first = next(texts, "")
    lines_end_in_cr = "\n" not in first and first.count("\r") >= 2  # as on an old Mac
    unfinished = ""
    lines_done = 0
    for text in chain([first], texts):
        if lines_end_in_cr:
            text = text.replace("\r\n", "\r").replace("\r", "\n")
        lines = (unfinished + text).split("\n")
        if len(lines[0]) > MAX_LINE_CHARACTERS:
            raise PbdmtError(
                f"{name}, line {lines_done + 1} has over {MAX_LINE_CHARACTERS:,} characters. "
                "Put each sentence on a line of its own."
            )
        unfinished = lines.pop()
        lines_done += len(lines)
        yield lines
    if unfinished:
        yield [unfinished]


def _damage_in(line: str, name: object, number: int) -> UndecodableError:
    problem = " has a NUL byte, so it is binary or UTF-16"
    if "\0" not in line:
        (byte,) = _NOT_TEXT.findall(line)[0].encode(errors="surrogateescape")
        problem = f": byte {byte:#04x} is not valid UTF-8"
    return UndecodableError(f"{name}, line {number}{problem}. {SAVE_AS_UTF8}")


def checked_lines(
    lines: Iterable[str], name: object, first: int = 1, *, lenient: bool = False
) -> Iterator[str]:
    """Refuse bytes that are not text, in lines numbered from `first`, and drop the CR of a CRLF.

    If `lenient`, a few lines may have such bytes, which come out as `DAMAGE`.
    """
    first_error: UndecodableError | None = None
    damaged = 0
    number = 0
    for number, line in enumerate(lines, first):
        if not line.isprintable() and _NOT_TEXT.search(line):  # the first test is for speed
            first_error = first_error or _damage_in(line, name, number)
            damaged += 1
            is_far_over_the_limit = damaged > 10 + 4 * MAX_DAMAGED_SHARE * number
            if not lenient or is_far_over_the_limit:
                raise first_error
            line = _NOT_TEXT.sub(DAMAGE, line)
        yield line.removesuffix("\r")
    if first_error and damaged > MAX_DAMAGED_SHARE * number:
        raise first_error


def text_lines(
    stream: IO[bytes], name: object, encoding: str | None = None, *, lenient: bool = False
) -> Iterator[str]:
    """Return the lines of a stream in any encoding and with any system's line ends."""
    batches = whole_lines(decoded(blocks_of(stream), name, encoding), name)
    return checked_lines(chain.from_iterable(batches), name, lenient=lenient)
