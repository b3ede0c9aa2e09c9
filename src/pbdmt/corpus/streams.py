"""Converting between streams and blocks of bytes, so that a filter can be a plain generator."""

from collections.abc import Iterable, Iterator
from functools import partial
from io import BufferedReader, RawIOBase
from typing import IO, Any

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
