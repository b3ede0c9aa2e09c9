import pbdmt.workflow.startup
from pbdmt.corpus.token_store import encode
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    encode(job.spec, job.inputs, out)
