import pbdmt.workflow.startup
from pbdmt.corpus.clean import clean
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    clean(job.spec, job.inputs, out)
