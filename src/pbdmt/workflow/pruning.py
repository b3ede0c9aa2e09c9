"""Finding what the store holds and no plan uses."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pbdmt.errors import at
from pbdmt.files import try_lock, write_text
from pbdmt.study.keys import fingerprint
from pbdmt.workflow.migration import first_keys
from pbdmt.workflow.project import Project

_PLACES = ("store", "resume", "tensorboard")


class Entry(NamedTuple):
    path: Path
    size: int
    used: bool

    @property
    def is_trained(self) -> bool:
        """It holds a model's weights, finished or not."""
        weights = ("model.safetensors", "step-*.safetensors")
        whole = not self.path.name.startswith(".")
        return whole and any(any(self.path.glob(pattern)) for pattern in weights)


def note_study(project: Project) -> None:
    """Study files of one name share a store, and pruning must keep what any of them uses."""
    study = project.run.study
    write_text(project.results / ".studies" / fingerprint(study), study)


def _studies(project: Project) -> list[str]:
    noted = [path.read_text() for path in sorted(project.results.glob(".studies/[!.]*"))]
    still_there = [study for study in noted if study == project.plan.name or Path(study).is_file()]
    return list(dict.fromkeys([project.run.study, *still_there]))


def _being_trained(resume: Path) -> bool:
    if not (resume / "lock").exists():
        return False
    with try_lock(resume / "lock") as held:
        return not held


def entries(project: Project, budgets: Sequence[float]) -> Iterator[Entry]:
    """Every keyed folder of a study. Its plans are those at these budgets and at any seed."""
    paths = sorted(path for place in _PLACES for path in (project.results / place).glob("*"))
    seeds = sorted({1, *(int(n) for path in paths for n in re.findall(r"\.seed(\d+)-", path.name))})
    used = set[str]()
    for study in _studies(project):
        with at(f"{study}, which uses {project.results}"):
            for budget in (1, *budgets):
                plan = Project.load({"study": study, "seeds": seeds, "budget": budget}).plan
                # A folder under another name, or under the first release's key, is still found.
                used |= {*plan.keys.values(), *first_keys(plan).values()}
    for path in paths:
        busy = _being_trained(project.results / "resume" / path.name)
        size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
        yield Entry(path, size, path.name.rpartition("-")[2] in used or busy)
