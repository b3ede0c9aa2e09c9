"""From a file's bytes to its lines: compression, encodings, and the limits on both."""

import bz2
import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import BufferedReader, RawIOBase
from itertools import chain
from typing import IO, Any

from pbdmt.errors import PbdmtError

MAX_LINE_BYTES = 10_000_000
MAX_EXPANSION, FREE_BYTES = 200, 100_000_000
"""A file may unpack to so many times its size, or to so many bytes. Text packs 3 to 30 times."""

_OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_MARKS = {
    b"\xff\xfe\0\0": "utf-32",
    b"\0\0\xfe\xff": "utf-32",
    b"\xff\xfe": "utf-16",
    b"\xfe\xff": "utf-16",
}
SAVE_AS_UTF8 = "Save the text as UTF-8, for example with iconv."
DAMAGE = "\0"
"""Stands for a byte that is not text, in a line that was read leniently."""
MOST_DAMAGED = 0.005
"""The share of such lines. A file with more is in another encoding."""


class UndecodableError(PbdmtError):
    """A reader that takes an encoding adds that to the message."""


def too_large(name: object) -> PbdmtError:
    return PbdmtError(
        f"{name} unpacks to over {MAX_EXPANSION} times its size, which no corpus does. "
        "If you trust it, unpack it yourself."
    )


class _Blocks(RawIOBase):
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks, self._rest = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def stream_of(blocks: Iterable[bytes]) -> BufferedReader:
    return BufferedReader(_Blocks(blocks), 2**16)


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, 2**16), b"")


def unpacked(file: IO[bytes], name: object, size: int) -> BufferedReader:
    """Through gzip, bzip2 or xz if it starts like one. `size` is that on disk, or 0 for a pipe."""

    def blocks() -> Iterator[bytes]:
        stream, room = stream_of(blocks_of(file)), max(FREE_BYTES, MAX_EXPANSION * size)
        opener = next((o for magic, o in _OPENERS.items() if re.match(magic, stream.peek())), None)
        try:
            for block in blocks_of(opener(stream) if opener else stream):
                if size and (room := room - len(block)) < 0:
                    raise too_large(name)
                yield block
        except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
            if isinstance(error, OSError) and error.errno:
                raise
            raise PbdmtError(f"{name} is a damaged archive ({error}). Fetch it again.") from None

    return stream_of(blocks())


def in_utf8(blocks: Iterator[bytes], name: object, encoding: str | None = None) -> Iterator[bytes]:
    """A byte order mark names its own encoding."""
    blocks = chain([first := next(blocks, b"")], blocks)
    encoding = next((e for mark, e in _MARKS.items() if first.startswith(mark)), encoding)
    if not encoding or codecs.lookup(encoding).name == "utf-8" or first.startswith(codecs.BOM_UTF8):
        yield from blocks
        return
    try:
        yield from map(str.encode, codecs.iterdecode(blocks, encoding))
    except UnicodeError as error:
        raise UndecodableError(
            f"{name} is not valid {encoding} ({error}). {SAVE_AS_UTF8}"
        ) from None


def _decoded(line: bytes, name: object, number: int) -> str:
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


def decode_lines(
    raw: Iterable[bytes], name: object, first: int = 1, *, lenient: bool = False
) -> Iterator[str]:
    errors: list[UndecodableError] = []
    damaged = number = 0
    for number, line in enumerate(raw, first):
        try:
            text = _decoded(line, name, number)
        except UndecodableError as error:
            errors = errors or [error]
            damaged += 1
            if not lenient or damaged > 10 + 4 * MOST_DAMAGED * number:  # no need to read on
                raise errors[0] from None
            text = line.decode(errors="replace").replace("\ufffd", DAMAGE)
        yield text.removesuffix("\n").removesuffix("\r")
    if damaged > MOST_DAMAGED * number:
        raise errors[0]


def recoded(stream: IO[bytes], name: object, encoding: str | None = None) -> BufferedReader:
    return stream_of(in_utf8(blocks_of(stream), name, encoding))


def with_line_feeds(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Text that starts with several CRs and no LF is an old Mac's, whose lines end in CR."""
    blocks = chain([start := next(blocks, b"")], blocks)
    if b"\n" in start or start.count(b"\r") < 2:
        return blocks
    return (block.replace(b"\r\n", b"\r").replace(b"\r", b"\n") for block in blocks)


def without_lone_returns(stream: IO[bytes]) -> BufferedReader:
    return stream_of(with_line_feeds(blocks_of(stream)))


def lines_of(stream: IO[bytes], name: object, *, lenient: bool = False) -> Iterator[str]:
    """Of UTF-8."""

    def bounded() -> Iterator[bytes]:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise PbdmtError(
                    f"{name}, line {number} has over {MAX_LINE_BYTES:,} bytes. "
                    "Put each sentence on a line of its own."
                )
            yield line

    return decode_lines(bounded(), name, lenient=lenient)
