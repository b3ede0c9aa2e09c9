"""Files within tar and zip archives. They are read as streams, and never written out."""

import tarfile
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from pbdmt.corpus.streams import unpacked
from pbdmt.errors import PbdmtError, listed


@dataclass(frozen=True)
class InputFile:
    """A file, or one member of it. It can be opened again and again."""

    path: Path
    name: str
    """What messages call the file."""
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.name}: {self.member}" if self.member else self.name

    @contextmanager
    def open(self) -> Iterator[BufferedReader]:
        size = self.path.stat().st_size
        if self.member is None:
            with self.path.open("rb") as file:
                yield unpacked(file, self, size)
            return
        with self._guarded(), closing(self._entries()) as entries:
            yield unpacked(next(f for name, f in entries if name == self.member), self, size)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (tarfile.TarError, zipfile.BadZipFile, EOFError, NotImplementedError) as error:
            raise PbdmtError(
                f"{self.name} is not a whole tar or zip archive ({error}). Fetch it again."
            ) from None

    def _entries(self) -> Generator[tuple[str, IO[bytes]], None, None]:
        with replace(self, member=None).open() as stream:
            if not stream.peek().startswith(b"PK\3\4"):
                with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as tar:
                    for entry in filter(tarfile.TarInfo.isfile, tar):
                        yield entry.name, cast(IO[bytes], tar.extractfile(entry))
                return
        with zipfile.ZipFile(self.path) as zipped:
            for info in (info for info in zipped.infolist() if not info.is_dir()):
                if info.flag_bits & 1:
                    raise PbdmtError(f"{self.name} has a password. Unpack it yourself.")
                with zipped.open(info) as file:
                    yield info.filename, file

    @property
    def file_name(self) -> str:
        return self.member or self.name

    @property
    def is_zip(self) -> bool:
        with self.open() as stream:
            return stream.peek().startswith(b"PK\3\4")

    @property
    def is_archive(self) -> bool:
        with self.open() as stream:
            start = stream.peek()
        return start.startswith(b"PK\3\4") or start[257:263] in (b"ustar\0", b"ustar ")

    def members(self, pattern: str = "*") -> list["InputFile"]:
        """Those that match, in order of name."""
        names = []
        with self._guarded():
            for name, _ in self._entries():
                if name.removeprefix("./") == pattern:  # no need to unpack the rest
                    return [replace(self, member=name)]
                names.append(name)
        if found := sorted(n for n in names if fnmatchcase(n.removeprefix("./"), pattern)):
            return [replace(self, member=name) for name in found]
        raise PbdmtError(
            f"{self.name} has no member {pattern}. It has: {listed(names) or 'nothing'}."
        )
