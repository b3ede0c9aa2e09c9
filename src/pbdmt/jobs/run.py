"""The one way in which any spec is run."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pbdmt.files.writing import atomic
from pbdmt.startup import long_lived
from pbdmt.store.lineage import note_sizes
from pbdmt.store.rechecks import mark_as_checked
from pbdmt.workflow.job import Job, running


def _device_of(job: Job) -> AbstractContextManager[None]:
    if job.spec.job_kind.device == "none":
        return nullcontext()
    from pbdmt.hardware import one_device  # it imports torch, which other jobs can do without

    return one_device(job.project.placement(1), job.threads, job.gpu_share)


def run_job(job: Job) -> None:
    """Make the job's folder. It gets its final name only if the job succeeds."""
    kind = job.spec.job_kind
    with long_lived():
        function: Callable[..., None] = resolve_name(kind.function)
    if kind.takes_job:
        function(job)
    else:
        with atomic(job.folder, folder=True) as out, _device_of(job):
            function(job.spec, job.inputs, out)
    mark_as_checked(job.ref, job.folder)
    note_sizes(job.ref, job.folder)
    job.project.lineage.note(job.ref)


def run_spec(snakemake: Any) -> None:
    """Plan again, find the spec whose folder Snakemake asks for, and run it."""
    with running(snakemake) as project:
        name = project.spec_in(snakemake.wildcards.entry)
        project.store[name] = Path(snakemake.output[0])  # one that is made again keeps its place
        job = Job(
            project=project,
            name=name,
            threads=snakemake.resources.get("cpus_per_task", snakemake.threads),
            minutes=snakemake.resources.get("runtime"),
        )
        run_job(job)
