"""Finished work is found again by its key, after a row, a corpus or a study's folder is renamed."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from pbdmt.files.locks import try_lock
from pbdmt.files.writing import atomic, link_or_copy
from pbdmt.workflow.project import Project


def folders_by_key(project: Project, place: str) -> dict[str, Path]:
    """The folders under `store` or `resume` of every study here."""
    paths = sorted(project.results.parent.glob(f"*/{place}/[!.]*-*"))
    return {path.name.rpartition("-")[2]: path for path in paths}


def _adopt_resume_state(found: Path, own: Path) -> None:
    with try_lock(found / "lock") as is_idle:
        if is_idle:
            with atomic(own, folder=True) as partial:
                shutil.copytree(found, partial, dirs_exist_ok=True)  # no links: its log will grow


def adopt(project: Project, keys: Mapping[str, str]) -> None:
    """Fill the store with what is anywhere under these keys, which are by spec name."""
    finished = folders_by_key(project, "store")
    begun = folders_by_key(project, "resume")
    for name, key in keys.items():
        folder = project.store[name]
        resume = project.resume(name)
        if folder.exists():
            continue
        if key in finished:
            with atomic(folder, folder=True) as partial:
                shutil.copytree(
                    finished[key], partial, copy_function=link_or_copy, dirs_exist_ok=True
                )
        elif key in begun and not resume.exists():
            _adopt_resume_state(begun[key], resume)
