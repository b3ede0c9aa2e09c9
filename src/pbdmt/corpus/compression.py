"""Reading gzip, bzip2 and xz, with a limit on how far a file may expand."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import BufferedReader, RawIOBase
from typing import IO, Any

from pbdmt.errors import PbdmtError

MAX_EXPANSION = 200
"""A file may unpack to this many times its size. Text packs 3 to 30 times."""
ALWAYS_ALLOWED_BYTES = 100_000_000
"""Any file may unpack to this size, however small it is."""

_OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
"""By the pattern of a file's first bytes."""


def check_expansion(name: object, packed_bytes: int, unpacked_bytes: int) -> None:
    """Refuse a file that would fill the disk or the memory."""
    if unpacked_bytes > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed_bytes):
        raise PbdmtError(
            f"{name} unpacks to over {MAX_EXPANSION} times its size, which no corpus does. "
            "If you trust it, unpack it yourself."
        )


def _through_decompressor(stream: BufferedReader) -> IO[bytes]:
    for magic, opener in _OPENERS.items():
        if re.match(magic, stream.peek()):
            decompressor: IO[bytes] = opener(stream)
            return decompressor
    return stream


def decompressed(file: IO[bytes], name: object, size: int) -> BufferedReader:
    """Return a file's content, decompressed if it starts like gzip, bzip2 or xz.

    `size` is the file's size on disk. A pipe's is 0, and a pipe may expand without limit.
    """

    def blocks() -> Iterator[bytes]:
        stream = _through_decompressor(stream_of(blocks_of(file)))
        unpacked_bytes = 0
        try:
            for block in blocks_of(stream):
                unpacked_bytes += len(block)
                if size:
                    check_expansion(name, size, unpacked_bytes)
                yield block
        except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
            # gzip and bz2 report bad data as an OSError too, but without a system's error number.
            if isinstance(error, OSError) and error.errno:
                raise
            raise PbdmtError(f"{name} is a damaged archive ({error}). Fetch it again.") from None

    return stream_of(blocks())


BLOCK_BYTES = 2**16


class _BlockReader(RawIOBase):
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = filter(None, blocks)  # an empty block would pass for the end
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            self._unread = memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._unread))
        buffer[:size] = self._unread[:size]
        self._unread = self._unread[size:]
        return size


def stream_of(blocks: Iterable[bytes]) -> BufferedReader:
    return BufferedReader(_BlockReader(blocks), BLOCK_BYTES)


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, BLOCK_BYTES), b"")
