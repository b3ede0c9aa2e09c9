import pbdmt.workflow.startup
from pbdmt.corpus.clean import join_text
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    join_text(job.spec, job.inputs, out)
