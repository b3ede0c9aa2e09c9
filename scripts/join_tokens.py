import pbdmt.workflow.startup
from pbdmt.corpus.token_store import join_tokens
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    join_tokens(job.spec, job.inputs, out)
