import pbdmt.workflow.startup
from pbdmt.corpus.dictionary import induce_dictionary
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    induce_dictionary(job.spec, job.inputs, out)
