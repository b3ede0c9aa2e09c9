"""What the benchmarks share: the multi30k study's outputs, and taking turns."""

import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from pbdmt.errors import PbdmtError
from pbdmt.interop.fairseq_tools import Fairseq
from pbdmt.workflow.project import Project

TRANSFORMER, PBD, LM = "transformer-en-de", "pbd-mt-en-de", "lm-en-de"
DEV = "multi30k_val.de-en"
ROUNDS = 3

Figures = dict[str, Any]


def made(*names: str, study: str = "multi30k", budget: float = 1.0) -> Project:
    """The study, once Snakemake has made these specs."""
    project = Project.load({"study": study, "budget": budget})
    if missing := [
        str(project.store[n]) for n in project.plan.ancestry(names) if not project.store[n].exists()
    ]:
        config = ["--config", f"study={study}", f"budget={budget}"]
        if subprocess.run(
            [sys.executable, "-m", "snakemake", *missing, "--cores", "all", *config]
        ).returncode:
            raise PbdmtError("Snakemake could not make the benchmark's inputs; see above.")
    return project


def trained(*names: str) -> Project:
    """These outputs of the full study if they are in the store, or else of a tenth of it."""
    full = Project.load({"study": "multi30k"})
    return full if all(full.store[name].exists() for name in names) else made(*names, budget=0.1)


def fairseq(project: Project, threads: int) -> Fairseq:
    if project.fairseq_env is None:
        raise PbdmtError("set PBDMT_FAIRSEQ_ENV to fairseq's environment, or use `make bench`.")
    return Fairseq(project.fairseq_env, threads)


def in_turns(contestants: Mapping[str, Callable[[], float]]) -> dict[str, list[float]]:
    """Measure each in every round, so that a slow spell of the machine hits them all."""
    found: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(ROUNDS):
        for name, measure in contestants.items():
            found[name].append(measure())
            print(f"  {name}: {found[name][-1]:.4g}", file=sys.stderr)
    return found


def kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def spread(values: Sequence[float]) -> Figures:
    return {"median": median(values), "min": min(values), "max": max(values)}


def ratio(above: Sequence[float], below: Sequence[float]) -> Figures:
    """The ratio of the medians, and its range over the rounds."""
    each = [a / b for a, b in zip(above, below, strict=True)]
    return {"ratio": median(above) / median(below), "ratio_min": min(each), "ratio_max": max(each)}
