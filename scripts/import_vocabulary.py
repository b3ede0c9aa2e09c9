import pbdmt.workflow.startup
from pbdmt.corpus.release import import_vocabulary
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    import_vocabulary(job.spec, job.inputs, out)
