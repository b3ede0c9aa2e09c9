"""Finding and removing what the store holds and no plan uses."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pbdmt.files import try_lock
from pbdmt.workflow.project import Project

_PLACES = ("store", "resume", "tensorboard")


class Entry(NamedTuple):
    path: Path
    size: int
    used: bool


def _being_trained(resume: Path) -> bool:
    if not (resume / "lock").exists():
        return False
    with try_lock(resume / "lock") as held:
        return not held


def entries(study: str, budgets: Sequence[float]) -> Iterator[Entry]:
    """Every keyed folder of a study. Its plans are those at these budgets and at any seed."""
    project = Project.load({"study": study})
    paths = sorted(path for place in _PLACES for path in (project.results / place).glob("*"))
    seeds = sorted({1, *(int(n) for path in paths for n in re.findall(r"\.seed(\d+)-", path.name))})
    plans = [Project.load({"study": study, "seeds": seeds, "budget": b}) for b in (1, *budgets)]
    used = {folder.name for plan in plans for folder in plan.store.values()}
    # A partial folder is a killed job's, unless a run is under way and holds Snakemake's lock.
    running = any(Path(".snakemake", "locks").glob("*"))
    for path in paths:
        busy = (
            running
            if path.name.startswith(".")
            else _being_trained(project.results / "resume" / path.name)
        )
        size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
        yield Entry(path, size, path.name in used or busy)
