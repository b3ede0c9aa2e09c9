"""A file to be read: plain, compressed, or a member of a tar or zip archive.

Members are read as streams and never written out, so an archive cannot put a file anywhere.
"""

import tarfile
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from pbdmt.corpus.charsets import text_lines
from pbdmt.corpus.compression import BLOCK_BYTES, decompressed
from pbdmt.errors import PbdmtError, listed

_ZIP_MAGIC = b"PK\3\4"
_ZIP_ENCRYPTED_FLAG = 1
_TAR_MAGICS = (b"ustar\0", b"ustar ")
_TAR_MAGIC_OFFSET = 257


@dataclass(frozen=True)
class InputFile:
    """A file, or one member of an archive. It can be opened again and again."""

    path: Path
    name: str
    """What messages call the file."""
    member: str | None = None
    encoding: str | None = None
    """The encoding that the user stated for it."""

    def __str__(self) -> str:
        return f"{self.name}: {self.member}" if self.member else self.name

    @property
    def file_name(self) -> str:
        return self.member or self.name

    @contextmanager
    def open(self) -> Iterator[BufferedReader]:
        """Open the content, decompressed."""
        size = self.path.stat().st_size
        if self.member is None:
            with self.path.open("rb") as file:
                yield decompressed(file, self, size)
            return
        with self._reporting_damage(), closing(self._entries()) as entries:
            member = next(stream for name, stream in entries if name == self.member)
            yield decompressed(member, self, size)

    def lines(self) -> Iterator[str]:
        """Yield the lines of text. A few may be damaged: see `Vetting.is_damaged`."""
        with self.open() as stream:
            yield from text_lines(stream, self, self.encoding, lenient=True)

    def first_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.peek()

    @property
    def is_zip(self) -> bool:
        return self.first_bytes().startswith(_ZIP_MAGIC)

    @property
    def is_archive(self) -> bool:
        start = self.first_bytes()
        return start.startswith(_ZIP_MAGIC) or start.startswith(_TAR_MAGICS, _TAR_MAGIC_OFFSET)

    def members(self, pattern: str = "*") -> list["InputFile"]:
        """Return the archive's members that match a shell pattern, in order of name."""
        names = []
        with self._reporting_damage():
            for name, _ in self._entries():
                if name.removeprefix("./") == pattern:  # no need to unpack the rest
                    return [replace(self, member=name)]
                names.append(name)
        matching = [name for name in names if fnmatchcase(name.removeprefix("./"), pattern)]
        if not matching:
            raise PbdmtError(
                f"{self.name} has no member {pattern}. It has: {listed(names) or 'nothing'}."
            )
        return [replace(self, member=name) for name in sorted(matching)]

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (tarfile.TarError, zipfile.BadZipFile, EOFError, NotImplementedError) as error:
            raise PbdmtError(
                f"{self.name} is not a whole tar or zip archive ({error}). Fetch it again."
            ) from None

    def _entries(self) -> Generator[tuple[str, IO[bytes]], None, None]:
        """Yield each member's name and stream. A stream is valid until the next is taken."""
        archive = replace(self, member=None)
        if archive.is_zip:
            yield from archive._zip_entries()
        else:
            yield from archive._tar_entries()

    def _tar_entries(self) -> Iterator[tuple[str, IO[bytes]]]:
        with self.open() as stream, tarfile.open(None, "r|", stream, BLOCK_BYTES) as archive:
            for entry in archive:
                if entry.isfile():
                    yield entry.name, cast(IO[bytes], archive.extractfile(entry))

    def _zip_entries(self) -> Iterator[tuple[str, IO[bytes]]]:
        with zipfile.ZipFile(self.path) as archive:
            for entry in archive.infolist():
                if entry.is_dir():
                    continue
                if entry.flag_bits & _ZIP_ENCRYPTED_FLAG:
                    raise PbdmtError(f"{self.name} has a password. Unpack it yourself.")
                with archive.open(entry) as stream:
                    yield entry.filename, stream
