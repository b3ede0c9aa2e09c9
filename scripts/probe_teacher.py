import pbdmt.workflow.startup
from pbdmt.hardware import one_device
from pbdmt.training.probes import probe_teacher
from pbdmt.workflow.job import building

with building(snakemake) as (job, out), one_device(job.threads, job.gpu_share):
    probe_teacher(job.spec, job.inputs, out)
