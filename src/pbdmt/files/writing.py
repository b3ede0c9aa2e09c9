"""Writing files so that a killed process leaves either the old state or the new."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def remove(path: Path) -> None:
    """Delete a file, a link or a whole folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def atomic(final: Path, *, folder: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which gets the final name by rename once it is whole and on disk."""
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".{final.name}.{os.getpid()}.partial")
    remove(partial)
    try:
        if folder:
            partial.mkdir()
        yield partial
        if folder:
            for path in partial.rglob("*"):
                _flush_to_disk(path)
        _flush_to_disk(partial)
        if folder:
            remove(final)  # a rename replaces a file, but not a folder that holds anything
        partial.replace(final)
    finally:
        remove(partial)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically, with its line ends as they are."""
    with atomic(path) as partial:
        partial.write_bytes(text.encode())


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """Make a hard link, or a copy where the file system allows none.

    A hard link costs no space and, unlike a symbolic link, survives being copied away.
    """
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
