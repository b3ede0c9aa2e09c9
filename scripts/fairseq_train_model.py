import pbdmt.workflow.startup
from pbdmt.interop.fairseq_jobs import train_with_fairseq
from pbdmt.interop.fairseq_tools import Fairseq
from pbdmt.workflow.job import store_job

with store_job(snakemake) as job:
    fairseq = Fairseq(job.project.fairseq_environment(), snakemake.threads)
    train_with_fairseq(job.spec, job.inputs, job.folder, job.beside("resume"), fairseq)
