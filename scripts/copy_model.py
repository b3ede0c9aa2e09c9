import pbdmt.workflow.startup
from pbdmt.corpus.growing import copy_model
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    copy_model(job.spec, job.inputs, out)
