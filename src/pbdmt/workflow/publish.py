"""Giving a stored model its public name."""

import os
import shutil
from pathlib import Path

from pbdmt.files import atomic


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def publish(stored: Path, public: Path) -> None:
    """Hard links cost no space and, unlike a symbolic link, survive being copied away."""
    with atomic(public, folder=True) as folder:
        hidden = shutil.ignore_patterns(".*")
        shutil.copytree(
            stored, folder, ignore=hidden, copy_function=_link_or_copy, dirs_exist_ok=True
        )
