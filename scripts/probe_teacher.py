from pbdmt.training.probes import probe_teacher

from pbdmt.hardware import tune_process
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    tune_process(snakemake.threads)
    probe_teacher(job.spec, job.inputs, out)
