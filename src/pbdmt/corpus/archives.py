"""Files within tar and zip archives. They are read as streams, and never written out."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from io import BufferedReader
from pathlib import Path
from typing import IO, Any

from pbdmt.corpus.text import unpacked
from pbdmt.errors import PbdmtError


def _matching(names: Sequence[str], pattern: str, archive: object) -> list[str]:
    if found := sorted(name for name in names if fnmatchcase(name.removeprefix("./"), pattern)):
        return found
    shown = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
    raise PbdmtError(f"{archive} has no member {pattern}. It has: {shown or 'nothing'}.")


def _members(path: Path, pattern: str, name: object) -> Iterator[tuple[str, Any]]:
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    if is_zip:
        with zipfile.ZipFile(path) as zipped:
            names = [member.filename for member in zipped.infolist() if not member.is_dir()]
            yield from ((found, zipped.open(found)) for found in _matching(names, pattern, name))
        return
    with tarfile.open(path) as tar:
        files = {}
        for member in filter(tarfile.TarInfo.isfile, tar):
            files[member.name] = member
            if member.name.removeprefix("./") == pattern:  # no need to decompress the rest
                break
        for found in _matching(list(files), pattern, name):
            yield found, tar.extractfile(files[found])


def streams(path: Path, member: str | None, name: object) -> Iterator[tuple[str, IO[bytes]]]:
    """A name for messages, and the unpacked bytes: of the file, or of each matching member."""
    try:
        for inner, file in _members(path, member, name) if member else [("", path.open("rb"))]:
            label = f"{name}: {inner}" if inner else str(name)
            with BufferedReader(file, 2**20) as buffered, unpacked(buffered, label) as stream:
                yield label, stream
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error) as error:
        raise PbdmtError(
            f"{name} is not a whole tar or zip archive ({error}). Fetch it again."
        ) from None
