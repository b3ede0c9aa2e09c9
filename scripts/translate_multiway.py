import pbdmt.workflow.startup
from pbdmt.decoding.job import translate_multiway
from pbdmt.hardware import one_device
from pbdmt.workflow.job import building

with building(snakemake) as (job, out), one_device(job.threads, job.gpu_share):
    translate_multiway(job.spec, job.inputs, out)
