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
    """`entry` is the name of the job's store folder."""
    name = project.name_of(entry)
    kind = project.plan.specs[name].job_kind
    is_finished = project.store[name].exists()

    found = []
    for source in project.plan.inputs(name):
        is_followed = kind.follows_inputs or project.lineage.follows(name, source)
        found.append(Dependency(project.store[source], is_followed))
    if kind.translates_test_sets:
        table = project.plan.tables[name.partition(".")[0]]
        found.append(Dependency(project.store[table.overlap], is_followed=False))
    if kind.environment == "fairseq" and not project.fairseq_env:
        found.append(Dependency(project.fairseq_pointer, is_followed=False))

    if is_finished:
        # Snakemake would make a missing input again, and then this job too.
        return [needed for needed in found if needed.is_followed or needed.path.exists()]
    return found
