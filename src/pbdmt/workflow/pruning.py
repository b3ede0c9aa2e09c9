"""Finding what the store holds and no plan uses."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pbdmt.errors import at
from pbdmt.files.locks import try_lock
from pbdmt.files.writing import write_text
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
        """Whether it holds a model's weights, finished or not."""
        if self.path.name.startswith("."):  # a partial folder, which a killed job left
            return False
        return (self.path / "model.safetensors").exists() or any(
            self.path.glob("step-*.safetensors")
        )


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


def _seeds(paths: Sequence[Path]) -> list[int]:
    """Every seed that any of these folders was made at."""
    seeds = {1}
    for path in paths:
        seeds.update(map(int, re.findall(r"\.seed(\d+)-", path.name)))
    return sorted(seeds)


def _used_keys(project: Project, seeds: Sequence[int], budgets: Sequence[float]) -> set[str]:
    used: set[str] = set()
    for study in _studies(project):
        with at(f"{study}, which uses {project.results}"):
            for budget in (1, *budgets):
                plan = Project.load({"study": study, "seeds": seeds, "budget": budget}).plan
                used.update(plan.keys.values())
                used.update(first_keys(plan).values())  # the next run would take those over
    return used


def entries(project: Project, budgets: Sequence[float]) -> Iterator[Entry]:
    """Every keyed folder of a study. Its plans are those at these budgets and at any seed."""
    paths = sorted(path for place in _PLACES for path in (project.results / place).glob("*"))
    used_keys = _used_keys(project, _seeds(paths), budgets)
    for path in paths:
        key = path.name.rpartition("-")[2]  # a folder is found by its key, whatever its name
        is_used = key in used_keys or _being_trained(project.results / "resume" / path.name)
        size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
        yield Entry(path, size, is_used)
