import pbdmt.workflow.startup
from pbdmt.corpus.growing import grow_vocabulary
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    grow_vocabulary(job.spec, job.inputs, out)
