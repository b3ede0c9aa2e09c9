"""The checksums of files."""

import hashlib
import os
from pathlib import Path

from pbdmt.files.writing import write_text

LARGE_FILE_BYTES = 2**24


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remembered_sha256(path: Path, memory: Path = Path("results", ".sha256")) -> str:
    """Return a file's SHA-256. A large file's is cached in the folder `memory`.

    Every job plans again, so a large file is read only when its size or its times change.
    """
    status = path.stat()
    if status.st_size < LARGE_FILE_BYTES:
        return sha256(path)
    identity = f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    cached = memory / hashlib.sha256(os.fsencode(identity)).hexdigest()[:24]
    if not cached.exists():
        write_text(cached, sha256(path))
    return cached.read_text()
