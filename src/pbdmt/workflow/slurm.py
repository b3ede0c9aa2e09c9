"""What jobs ask of Slurm: their resources, their time left, and another turn."""

import logging
import math
import os
import subprocess
import time
from pathlib import Path

from pbdmt.errors import PbdmtError
from pbdmt.study.costs import cost
from pbdmt.study.placement import Cluster, Placement
from pbdmt.study.specs import DIVERGED, ModelSpec
from pbdmt.workflow.project import Project

log = logging.getLogger(__name__)

RESOURCES = (
    *("slurm_account", "slurm_partition", "qos", "runtime", "mem_mb", "cpus_per_task"),
    *("gres", "nodes", "mpi", "tasks", "tasks_per_gpu"),
)
_ON_A_GPU = (
    "translate",
    "translate_multiway",
    "translate_corpus",
    "cache_teacher",
    "probe_teacher",
    "map_embeddings",
)
_MEGABYTES = {"learn_vocabulary": 48_000, "build_lexicon": 24_000, "import_model": 16_000}
_HOURS = {
    "split_release": 12,
    "read_corpus": 12,
    "build_lexicon": 8,
    "translate_corpus": 12,
    "fairseq_train_model": 24,
}


def resources(project: Project, rule: str, entry: str | None) -> dict[str, str | int]:
    """Generous guesses, which Snakemake's --set-resources overrides."""
    cluster, plan = project.run.cluster, project.plan
    assert cluster is not None
    minutes, megabytes = 60.0 * _HOURS.get(rule, 4), _MEGABYTES.get(rule, 8000)
    placement = project.placement(1) if rule in _ON_A_GPU else None
    if rule == "check":
        minutes, placement = 15, project.placement(None)
    elif entry and rule == "train_model":
        spec = plan.specs[name := project.name_of(entry)]
        assert isinstance(spec, ModelSpec)
        placement, needs = project.placement(spec.processes), cost(plan, name)
        expected = 60 * needs.gpu_hours() / (placement.nodes * placement.per_node)
        minutes = 60 + cluster.margin + 4 * expected if placement.promised else math.inf
        megabytes = (placement.per_node if placement.promised else 1) * (
            8000 + 40 * needs.parameters // 10**6
        )
        if (project.results / "resume" / entry / DIVERGED).exists():
            minutes, placement = 10, None  # the job will only say so
    found: dict[str, str | int | None] = {
        "slurm_account": cluster.account and str(cluster.account),
        "slurm_partition": cluster.cpu_partition,
        "runtime": math.ceil(min(minutes, cluster.time_limit)),
        "mem_mb": megabytes,
        "cpus_per_task": cluster.cpus_per_gpu if placement else 1,
    }
    if placement and placement.promised:
        found |= _gpus(placement, cluster)
    return {name: value for name, value in found.items() if value is not None}


def _gpus(placement: Placement, cluster: Cluster) -> dict[str, str | int | None]:
    found: dict[str, str | int | None] = {
        "slurm_partition": cluster.gpu_partition,
        "qos": cluster.qos,
        "gres": ":".join(filter(None, ["gpu", cluster.gpu_type, str(placement.per_node)])),
        "cpus_per_task": cluster.cpus_per_gpu * placement.per_node,
        "nodes": placement.nodes,
        "tasks_per_gpu": 0,  # or the plugin would start the job once for every GPU
    }
    # With `mpi` the plugin leaves srun to us, and we start one torchrun on each node.
    return found | ({"mpi": "srun", "tasks": placement.nodes} if placement.nodes > 1 else {})


def _ask(*command: str) -> str | None:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=120
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def minutes_in(text: str) -> float | None:
    """Slurm's [[days-]hours:]minutes:seconds. Anything else, such as UNLIMITED, is no limit."""
    days, _, clock = text.strip().rpartition("-")
    parts = [days or "0", *(["0", *clock.split(":")][-3:])]
    if len(parts) < 4 or not all(part.isdigit() for part in parts):
        return None
    return sum(int(part) * unit for part, unit in zip(parts, (1440, 60, 1, 1 / 60), strict=True))


def time_to_stop(project: Project, asked_minutes: int | None) -> float | None:
    """No signal reaches a job through Snakemake's wrappers, so training watches the clock."""
    if (cluster := project.run.cluster) is None or "SLURM_JOB_ID" not in os.environ:
        return None
    answer = _ask("squeue", "--noheader", "--jobs", os.environ["SLURM_JOB_ID"], "--format=%L")
    left = minutes_in(answer) if answer else asked_minutes
    return None if left is None else time.time() + 60 * (left - cluster.margin)


def requeue() -> None:
    """Slurm ends this process, and starts the job again under the same number."""
    if _ask("scontrol", "requeue", os.environ["SLURM_JOB_ID"]) is not None:
        log.info("requeued")
        time.sleep(600)
    raise PbdmtError(
        "training saved before its time limit, and Slurm would not requeue it. The next attempt "
        "goes on from there; raise cluster.retries to allow enough of them."
    )


def refuse_earlier_jobs(project: Project) -> None:
    """A job that outlived its Snakemake may finish a model that a new job would then delete."""
    listed = (
        _ask("squeue", "--me", "--noheader", "--format=%i|%k|%Z") if project.run.cluster else ""
    )
    entries = [folder.name for folder in project.store.values()]
    earlier = [
        job
        for job, comment, folder in (line.split("|", 2) for line in (listed or "").splitlines())
        if Path(folder).resolve() == Path.cwd().resolve()
        and any(entry in comment for entry in entries)
    ]
    if earlier:
        raise PbdmtError(
            "jobs of an earlier run are still queued or running. Wait for them, or end them with "
            f"`scancel {' '.join(earlier)}`; training goes on from its last checkpoint."
        )
