"""The checksums of files."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from pbdmt.files.writing import write_text

LARGE_FILE_BYTES = 2**24


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remembered_sha256(path: Path) -> str:
    """Return a file's SHA-256. A large file's is kept in the user's cache folder.

    Every job plans again, so a large file is read only when its size or its times change.
    """
    status = path.stat()
    if status.st_size < LARGE_FILE_BYTES:
        return sha256(path)
    identity = f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    cached = user_cache_path("pbdmt") / "sha256" / hashlib.sha256(os.fsencode(identity)).hexdigest()
    if cached.exists():
        return cached.read_text()
    checksum = sha256(path)
    with suppress(OSError):  # a home folder may be read-only
        write_text(cached, checksum)
    return checksum
