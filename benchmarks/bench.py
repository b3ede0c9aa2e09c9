"""What the benchmarks share: the multi30k study's outputs, and timing contestants in turns."""

import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from pbdmt.corpus.text import read_lines, text_file
from pbdmt.errors import PbdmtError
from pbdmt.interop.fairseq.tools import Fairseq
from pbdmt.workflow.project import Project

# Names of specs in the multi30k study.
TRANSFORMER = "transformer-en-de"
PBD = "pbd-mt-en-de"
LM = "lm-en-de"
DEV = "multi30k_val.de-en"

ROUNDS = 3

Figures = dict[str, Any]


def build(
    *names: str, study: str = "multi30k", budget: float = 1.0, cores: int | str = "all"
) -> Project:
    """Have Snakemake make these specs where they are missing, and return the study."""
    project = Project.load({"study": study, "budget": budget})
    folders = [project.store[name] for name in project.plan.ancestry(names)]
    missing = [str(folder) for folder in folders if not folder.exists()]
    if missing:
        config = ["--config", f"study={study}", f"budget={budget}"]
        command = [sys.executable, "-m", "snakemake", *missing, "--cores", str(cores), *config]
        if subprocess.run(command).returncode != 0:
            raise PbdmtError("Snakemake could not make the benchmark's inputs; see above.")
    return project


def trained(*names: str) -> Project:
    """Return the full study if its store has these outputs, or else make them at a tenth of it."""
    full = Project.load({"study": "multi30k"})
    if all(full.store[name].exists() for name in names):
        return full
    return build(*names, budget=0.1)


def dev_set(project: Project, name: str = DEV) -> tuple[list[str], list[str]]:
    """Return the English lines of the development set, and their German references."""
    folder = project.store[name]
    return list(read_lines(text_file(folder, "en"))), list(read_lines(text_file(folder, "de")))


def fairseq(project: Project, threads: int) -> Fairseq:
    if project.fairseq_env is None:
        raise PbdmtError("set PBDMT_FAIRSEQ_ENV to fairseq's environment, or use `make bench`.")
    return Fairseq(project.fairseq_env, threads)


def in_turns(contestants: Mapping[str, Callable[[], float]]) -> dict[str, list[float]]:
    """Measure each in every round, so that a slow spell of the machine hits them all."""
    measurements: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(ROUNDS):
        for name, measure in contestants.items():
            value = measure()
            measurements[name].append(value)
            print(f"  {name}: {value:.4g}", file=sys.stderr)
    return measurements


def kilobytes(field: str) -> int:
    """Return one of the figures that Linux keeps of this process's memory, such as `VmRSS`."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+)", status)[0])


def spread(values: Sequence[float]) -> Figures:
    return {"median": median(values), "min": min(values), "max": max(values)}


def ratio(above: Sequence[float], below: Sequence[float]) -> Figures:
    """Return the ratio of the medians, and its range over the rounds."""
    by_round = [a / b for a, b in zip(above, below, strict=True)]
    return {
        "ratio": median(above) / median(below),
        "ratio_min": min(by_round),
        "ratio_max": max(by_round),
    }
