"""Finding what the store holds and no plan uses."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pbdmt.errors import PbdmtError, at
from pbdmt.files.locks import is_locked
from pbdmt.files.writing import write_text
from pbdmt.planning.study_files import study_file
from pbdmt.store.migration import first_plan
from pbdmt.store.paths import key_of, plan_run
from pbdmt.study.keys import fingerprint
from pbdmt.study.settings.study import Run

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


def note_study(results: Path, study: str) -> None:
    """Studies use each other's folders, and pruning must keep what any of them uses."""
    write_text(results / ".studies" / fingerprint(study), study)


def _noted_studies(results: Path) -> Iterator[str]:
    for path in sorted(results.glob(".studies/[!.]*")):
        study = path.read_text()
        with suppress(PbdmtError):  # its file is gone
            study_file(study)
            yield study


def _seeds(paths: Sequence[Path]) -> list[int]:
    """Every seed that any of these folders was made at, as their labels have it."""
    seeds = {1}
    for path in paths:
        seeds.update(map(int, re.findall(r"\.seed(\d+)-", path.name)))
    return sorted(seeds)


def _used_keys(studies: Iterable[str], seeds: Sequence[int], budgets: Sequence[float]) -> set[str]:
    used: set[str] = set()
    for study in dict.fromkeys(studies):
        with at(f"{study}, which uses this store"):
            for budget in (1, *budgets):
                plan = plan_run(Run.parse({"study": study, "seeds": seeds, "budget": budget}))
                used.update(plan.keys.values(), first_plan(plan).keys.values())
    return used


def entries(results: Path, study: str, budgets: Sequence[float]) -> Iterator[Entry]:
    """Every keyed folder of a study. The plans that use one are at these budgets and any seed."""
    paths = sorted(path for place in _PLACES for path in (results / place).glob("*"))
    used_keys = _used_keys([study, *_noted_studies(results)], _seeds(paths), budgets)
    for path in paths:
        is_used = key_of(path) in used_keys or is_locked(results / "resume" / path.name / "lock")
        size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
        yield Entry(path, size, is_used)
