"""What was found of the fast paths, for one kind of device and one torch, network by network."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pbdmt.files.versioned import read_json, write_json
from pbdmt.study.base import Ref, slug
from pbdmt.study.keys import fingerprint
from pbdmt.study.specs.costs import cost
from pbdmt.study.specs.models import ModelSpec

FOLDER = Path("results", "fast_paths")
NO_DROPOUT = {"dropout": 0.0, "attention_dropout": 0.0, "activation_dropout": 0.0}

Finding = dict[str, Any]
"""The paths that are `taken`, their speed in `tflops`, the kind of `device`, and each trial."""


def _network_key(model: ModelSpec) -> str:
    """Models that share this run the same kernels on the same shapes."""
    network = model.network.with_changes(NO_DROPOUT).model_dump()
    losses = sorted(objective.kind for objective in model.objectives.values())
    return fingerprint([network, losses, model.training.batch_tokens, model.training.precision])


def _file(machine: str, model: ModelSpec) -> Path:
    return FOLDER / slug(machine) / f"{_network_key(model)}.json"


def finding_for(machine: str, model: ModelSpec) -> Finding | None:
    path = _file(machine, model)
    return read_json(path) if path.exists() else None


def keep_finding(machine: str, model: ModelSpec, finding: Finding) -> None:
    write_json(_file(machine, model), finding)


def costliest_networks(jobs: Iterable[Ref]) -> list[Ref]:
    """One model for each network that our trainer runs, the costliest first."""
    by_network: dict[str, Ref] = {}
    for job in sorted(jobs, key=lambda job: -cost(job.spec).flops):
        if isinstance(job.spec, ModelSpec) and job.spec.toolkit == "pbdmt" and job.spec.data:
            by_network.setdefault(_network_key(job.spec), job)
    return list(by_network.values())


def measured_tflops(jobs: Iterable[Ref]) -> float | None:
    """What the GPU that was tried last sustains, on the costliest network that it has tried."""
    for job in costliest_networks(jobs) if FOLDER.exists() else ():
        paths = FOLDER.glob(f"*/{_network_key(job.spec_as(ModelSpec, 'model'))}.json")
        for path in sorted(paths, key=lambda path: -path.stat().st_mtime):
            finding = read_json(path)
            if finding["device"] == "cuda" and finding["tflops"]:
                return float(finding["tflops"])
    return None
