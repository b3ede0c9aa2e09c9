import pbdmt.workflow.startup
from pbdmt.interop.released_model import import_model
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    import_model(job.spec, job.inputs, out)
