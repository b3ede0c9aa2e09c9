import pbdmt.workflow.startup
from pbdmt.corpus.release import split_release
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    split_release(job.spec, job.inputs, out)
