import pbdmt.workflow.startup
from pbdmt.corpus.clean import measure_overlap
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    measure_overlap(job.spec, job.inputs, out)
