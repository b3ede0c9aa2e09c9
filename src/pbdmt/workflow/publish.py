"""Giving a stored model its public name."""

import shutil
from pathlib import Path

from pbdmt.files import atomic, link_or_copy


def publish(stored: Path, public: Path) -> None:
    with atomic(public, folder=True) as folder:
        hidden = shutil.ignore_patterns(".*")
        shutil.copytree(
            stored, folder, ignore=hidden, copy_function=link_or_copy, dirs_exist_ok=True
        )
