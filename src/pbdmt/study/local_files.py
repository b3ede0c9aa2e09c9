"""A user's file that a study names by its path."""

from pathlib import Path

from pbdmt.errors import PbdmtError
from pbdmt.files.checksums import remembered_sha256
from pbdmt.study.base import Source


def local_source(folder: Path, written: str | Path) -> Source:
    """Find a file whose path is written from the study file's folder, and take its checksum."""
    path = folder / Path(written).expanduser()
    if not path.is_file():
        raise PbdmtError(f"there is no file {path}. Paths are relative to the study file.")
    return Source(location=str(path), sha256=remembered_sha256(path))
