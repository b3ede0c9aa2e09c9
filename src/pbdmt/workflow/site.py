"""The cluster's settings, which lie in `site.yaml` beside the profile that the command names.

They are no config file of Snakemake's, since a user's own --configfile would replace that.
"""

import os
from argparse import ArgumentParser
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from snakemake.cli import get_profile_dir

from pbdmt.errors import PbdmtError, at
from pbdmt.files.yaml_files import read_yaml
from pbdmt.study.base import Ref, merged
from pbdmt.study.settings.cluster import Cluster
from pbdmt.study.specs.base import CORE_FLOPS
from pbdmt.study.specs.costs import cost

SITE = "PBDMT_SITE"
"""It names the file for the jobs, which read the workflow again without the profile."""
MOST_DAYS_ON_CPUS = 30


def find_site(arguments: Sequence[str]) -> None:
    """In Snakemake's own process, note the site of the last profile that has one."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", "--workflow-profile", action="append", default=[])
    profiles = parser.parse_known_args(arguments)[0].profile
    os.environ.pop(SITE, None)
    for profile in filter(None, profiles or [os.environ.get("SNAKEMAKE_PROFILE")]):
        found = get_profile_dir(profile)
        if found and (found[0] / "site.yaml").is_file():
            os.environ[SITE] = str((found[0] / "site.yaml").absolute())


def with_site(config: Mapping[str, Any]) -> dict[str, Any]:
    """What the command and its config files say goes before what the site does."""
    if SITE not in os.environ:
        return dict(config)
    path = Path(os.environ[SITE])
    with at(path):
        site = read_yaml(path) or {}
        if not isinstance(site, dict):
            raise PbdmtError("it must have the key `cluster`, with its settings under it.")
    settings = merged(site, config)
    cluster = settings.get("cluster")
    names = ("account", "cpu_partition", "gpu_partition")
    if not cluster or (isinstance(cluster, dict) and not any(map(cluster.get, names))):
        raise PbdmtError(
            f"fill in {path}: its account, cpu_partition and gpu_partition are empty, so no job "
            "would ask for a GPU. `sinfo` lists the partitions."
        )
    return settings


def require_fit(cluster: Cluster | None, jobs: Iterable[Ref]) -> None:
    """Refuse to submit jobs that would ask Slurm for nothing, or spend months on its CPUs."""
    if cluster is None:
        raise PbdmtError("these jobs would ask Slurm for no resources. Use --profile slurm.")
    for job in () if cluster.gpu_partition else jobs:
        days = cost(job.spec).flops / (CORE_FLOPS * cluster.cpus_per_gpu) / (24 * 3600)
        if days > MOST_DAYS_ON_CPUS:
            raise PbdmtError(
                f"{job} would take {days:,.0f} days on CPUs. Fill in gpu_partition in site.yaml."
            )
