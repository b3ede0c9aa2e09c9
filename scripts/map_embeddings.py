import pbdmt.workflow.startup
from pbdmt.hardware import one_device
from pbdmt.training.mapped_embeddings import map_embeddings
from pbdmt.workflow.job import building

with building(snakemake) as (job, out), one_device(job.threads, job.gpu_share):
    map_embeddings(job.spec, job.inputs, out)
