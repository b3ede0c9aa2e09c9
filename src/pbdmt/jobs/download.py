"""The download job, which needs the mirror and what earlier downloads left."""

from pbdmt.corpus.fetch.download import download
from pbdmt.files.writing import atomic
from pbdmt.workflow.job import Job


def fetch(job: Job) -> None:
    with atomic(job.folder, folder=True) as out:
        download(job.spec, out, job.project.mirror, job.beside("checksums"), job.resume)
