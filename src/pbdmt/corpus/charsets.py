"""From bytes to lines of text: character encodings, line ends, and bytes that are not text."""

import codecs
from collections.abc import Iterable, Iterator
from functools import partial
from io import BufferedReader
from itertools import chain
from typing import IO

from pbdmt.corpus.compression import blocks_of, stream_of
from pbdmt.errors import PbdmtError

MAX_LINE_BYTES = 10_000_000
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


class UndecodableError(PbdmtError):
    """The bytes are not text. A caller that takes an encoding adds its option to the message."""


def _marked_encoding(start: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    return None


def utf8_blocks(
    blocks: Iterator[bytes], name: object, encoding: str | None = None
) -> Iterator[bytes]:
    """Convert text to UTF-8. A byte order mark overrides `encoding`."""
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    encoding = _marked_encoding(first) or encoding or "utf-8"
    if codecs.lookup(encoding).name == "utf-8":
        yield from blocks  # `decode_lines` checks it, and can name the line
        return
    try:
        yield from map(str.encode, codecs.iterdecode(blocks, encoding))
    except UnicodeError as error:
        raise UndecodableError(
            f"{name} is not valid {encoding} ({error}). {SAVE_AS_UTF8}"
        ) from None


def utf8_stream(stream: IO[bytes], name: object, encoding: str | None = None) -> BufferedReader:
    return stream_of(utf8_blocks(blocks_of(stream), name, encoding))


def with_line_feeds(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Turn CR into LF in an old Mac's text, whose first block has several CRs and no LF."""
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    lines_end_in_cr = b"\n" not in first and first.count(b"\r") >= 2
    if not lines_end_in_cr:
        return blocks
    return (block.replace(b"\r\n", b"\r").replace(b"\r", b"\n") for block in blocks)


def _decode_line(line: bytes, name: object, number: int) -> str:
    if 0 in line:
        raise UndecodableError(
            f"{name}, line {number} has a NUL byte, so it is binary or UTF-16. {SAVE_AS_UTF8}"
        )
    try:
        return line.decode("utf-8-sig" if number == 1 else "utf-8")
    except UnicodeDecodeError as error:
        raise UndecodableError(
            f"{name}, line {number}: byte {line[error.start]:#04x} is not valid UTF-8. "
            + SAVE_AS_UTF8
        ) from None


def _is_hopeless(damaged: int, lines: int) -> bool:
    """Tell whether a file is so far over the limit that reading on would only waste time."""
    return damaged > 10 + 4 * MAX_DAMAGED_SHARE * lines


def decode_lines(
    raw_lines: Iterable[bytes], name: object, first: int = 1, *, lenient: bool = False
) -> Iterator[str]:
    """Decode lines of UTF-8, numbered from `first`, and drop their line ends.

    If `lenient`, a few lines may have bytes that are not text, which come out as `DAMAGE`.
    """
    first_error: UndecodableError | None = None
    damaged = 0
    number = 0
    for number, line in enumerate(raw_lines, first):
        try:
            text = _decode_line(line, name, number)
        except UndecodableError as error:
            first_error = first_error or error
            damaged += 1
            if not lenient or _is_hopeless(damaged, number):
                raise first_error from None
            text = line.decode(errors="replace").replace("\ufffd", DAMAGE)
        yield text.removesuffix("\n").removesuffix("\r")
    if first_error and damaged > MAX_DAMAGED_SHARE * number:
        raise first_error


def _bounded_lines(stream: IO[bytes], name: object) -> Iterator[bytes]:
    """Yield lines, and refuse a very long one before it fills the memory."""
    read_line = partial(stream.readline, MAX_LINE_BYTES + 1)
    for number, line in enumerate(iter(read_line, b""), 1):
        if len(line) > MAX_LINE_BYTES:
            raise PbdmtError(
                f"{name}, line {number} has over {MAX_LINE_BYTES:,} bytes. "
                "Put each sentence on a line of its own."
            )
        yield line


def utf8_lines(stream: IO[bytes], name: object, *, lenient: bool = False) -> Iterator[str]:
    """Return the lines of a stream that is in UTF-8 and ends its lines with LF or CRLF."""
    return decode_lines(_bounded_lines(stream, name), name, lenient=lenient)


def text_lines(
    stream: IO[bytes], name: object, encoding: str | None = None, *, lenient: bool = False
) -> Iterator[str]:
    """Return the lines of a stream in any encoding and with any system's line ends."""
    blocks = with_line_feeds(blocks_of(utf8_stream(stream, name, encoding)))
    return utf8_lines(stream_of(blocks), name, lenient=lenient)
