"""What Snakemake is told that a job waits for, and which of that can make the job stale."""

from pathlib import Path
from typing import NamedTuple

from pbdmt.workflow.project import Project


class Dependency(NamedTuple):
    path: Path
    is_followed: bool
    """Making it again makes the job run again. Data with the same key always comes out the same,
    so most inputs are only waited for."""


def dependencies(project: Project, entry: str) -> list[Dependency]:
    """What must exist before the job that makes the store folder `entry` can start."""
    name = project.name_of(entry)
    kind = project.plan.specs[name].job_kind
    is_finished = project.store[name].exists()

    needs = []
    for source in project.plan.inputs(name):
        is_followed = kind.follows_inputs or project.lineage.follows(name, source)
        needs.append(Dependency(project.store[source], is_followed))
    if kind.translates_test_sets:
        table_name = name.partition(".")[0]
        table = project.plan.tables[table_name]
        needs.append(Dependency(project.store[table.overlap], is_followed=False))
    if kind.environment == "fairseq" and not project.fairseq_env:
        needs.append(Dependency(project.fairseq_pointer, is_followed=False))

    if is_finished:
        # Snakemake would make a missing input again, and then this job too.
        return [need for need in needs if need.is_followed or need.path.exists()]
    return needs
