"""What each job asks of Slurm. These are generous guesses, which --set-resources overrides."""

import math
from typing import NamedTuple

from pbdmt.study.base import Ref
from pbdmt.study.settings.cluster import Cluster, Placement
from pbdmt.study.specs.base import JobKind
from pbdmt.study.specs.costs import cost
from pbdmt.study.specs.models import DIVERGED, ModelSpec
from pbdmt.workflow.project import Project

RESOURCES = (
    "slurm_account",
    "slurm_partition",
    "qos",
    "runtime",
    "mem_mb",
    "cpus_per_task",
    "gres",
    "nodes",
    "mpi",
    "tasks",
    "tasks_per_gpu",
)
BYTES_PER_PARAMETER = 40
"""Of host memory, while a process saves or averages checkpoints."""


class _Needs(NamedTuple):
    minutes: float = 60 * JobKind.hours
    megabytes: int = JobKind.megabytes
    placement: Placement | None = None
    """None for a job that never uses a GPU."""


def _training_needs(project: Project, cluster: Cluster, job: Ref) -> _Needs:
    model = job.spec_as(ModelSpec, "model")
    placement = project.placement(model.processes)
    estimate = cost(model)
    megabytes = model.job_kind.megabytes + BYTES_PER_PARAMETER * estimate.parameters // 10**6
    minutes = math.inf  # on a CPU there is no telling
    if placement.promised:
        megabytes *= placement.per_node
        expected_minutes = 60 * estimate.gpu_hours() / (placement.nodes * placement.per_node)
        minutes = 60 + cluster.margin + 4 * expected_minutes
    if (project.resume(job) / DIVERGED).exists():
        return _Needs(minutes=10, megabytes=megabytes)  # the job will only say so
    return _Needs(minutes, megabytes, placement)


def _needs(project: Project, cluster: Cluster, rule: str, entry: str | None) -> _Needs:
    if rule == "check":
        return _Needs(minutes=90, megabytes=32_000, placement=project.placement(None))
    if entry is None:
        return _Needs()
    job = project.spec_in(entry)
    kind = job.spec.job_kind
    if kind.device == "many":
        return _training_needs(project, cluster, job)
    placement = project.placement(1) if kind.device == "one" else None
    return _Needs(60 * kind.hours, kind.megabytes, placement)


def _gpu_resources(placement: Placement, cluster: Cluster) -> dict[str, str | int | None]:
    gres = f"gpu:{cluster.gpu_type}" if cluster.gpu_type else "gpu"
    asked: dict[str, str | int | None] = {
        "slurm_partition": cluster.gpu_partition,
        "qos": cluster.qos,
        "gres": f"{gres}:{placement.per_node}",
        "cpus_per_task": cluster.cpus_per_gpu * placement.per_node,
        "nodes": placement.nodes,
        "tasks_per_gpu": 0,  # or the plugin would start the job once for every GPU
    }
    if placement.nodes > 1:
        # With `mpi` the plugin leaves srun to us, and we start one torchrun on each node.
        asked |= {"mpi": "srun", "tasks": placement.nodes}
    return asked


def resources(project: Project, rule: str, entry: str | None) -> dict[str, str | int]:
    """`entry` is the job's store folder, if it makes one."""
    cluster = project.run.cluster
    assert cluster is not None
    needs = _needs(project, cluster, rule, entry)
    asked: dict[str, str | int | None] = {
        "slurm_account": cluster.account and str(cluster.account),
        "slurm_partition": cluster.cpu_partition,
        "runtime": math.ceil(min(needs.minutes, cluster.time_limit)),
        "mem_mb": needs.megabytes,
        "cpus_per_task": cluster.cpus_per_gpu if needs.placement else 1,
    }
    if needs.placement and needs.placement.promised:
        asked |= _gpu_resources(needs.placement, cluster)
    return {name: value for name, value in asked.items() if value is not None}
