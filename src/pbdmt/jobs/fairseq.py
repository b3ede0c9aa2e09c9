"""The jobs that call into fairseq's own environment."""

from pbdmt.files.writing import atomic
from pbdmt.interop.fairseq.jobs import train_with_fairseq, translate_with_fairseq
from pbdmt.interop.fairseq.tools import Fairseq
from pbdmt.workflow.job import Job


def _fairseq(job: Job) -> Fairseq:
    return Fairseq(job.project.fairseq_environment(), job.threads)


def train_model(job: Job) -> None:
    train_with_fairseq(job.spec, job.inputs, job.folder, job.resume, _fairseq(job))


def translate(job: Job) -> None:
    with atomic(job.folder, folder=True) as out:
        translate_with_fairseq(job.spec, job.inputs, out, _fairseq(job))
