"""Where jobs run: the site's settings, and how many GPUs a model gets."""

import math
from typing import Literal, NamedTuple

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from pbdmt.study.base import Settings

FastPath = Literal["packed_attention", "fused_loss", "cached_weights"]
"""Faster ways to the same result on a GPU. docs/cluster.md says what each does."""


class Cluster(Settings):
    """A Slurm cluster. `profiles/slurm/site.yaml` holds these keys."""

    account: str | int | None = None
    """The account to charge. Without one, the Slurm plugin tries to find yours."""
    cpu_partition: str | None = None
    """For data and scoring jobs. Without one, Slurm's default."""
    gpu_partition: str | None = None
    """For training and translating. Without one, those run on CPUs too."""
    qos: str | None = None
    """The quality of service of GPU jobs."""
    gpu_type: str | None = Field(default=None, pattern=r"^[\w.]+$")
    """As in `--gres=gpu:TYPE:N`."""
    gpus_per_node: PositiveInt = 8
    """The most GPUs to take from one node."""
    cpus_per_gpu: PositiveInt = 4
    """Cores for each GPU, or for a job that would have had one."""
    time_limit: PositiveInt = 1440
    """The most minutes to ask for. Longer training saves, and requeues itself."""
    margin: PositiveFloat = 15
    """Minutes before its limit at which training saves. They must cover a validation."""
    retries: NonNegativeInt = 3
    """Further attempts at a failed job. Without requeueing, each time limit takes one."""
    scratch: str | None = None
    """A folder on each node's own disk, such as `$TMPDIR`, to which trainers copy their token
    stores. The last trainer to finish on a node deletes the copies."""


class Placement(NamedTuple):
    nodes: int
    per_node: int
    """The GPUs on each node. Without Slurm it is only an upper limit."""
    promised: bool = False
    """Slurm was asked for that many."""


def place(micro_batches: int, gpus: int | None, cluster: Cluster | None) -> Placement:
    """Each GPU needs a micro-batch of every update. By default a model gets one node."""
    most = min(gpus or micro_batches, micro_batches)
    if cluster is None or cluster.gpu_partition is None:
        return Placement(1, most)
    most = min(most, gpus or cluster.gpus_per_node)  # `gpus` is the user's limit, if any
    nodes = math.ceil(most / cluster.gpus_per_node)
    return Placement(nodes, most // nodes, promised=True)
