import pbdmt.workflow.startup
from pbdmt.corpus.dictionary import read_dictionary
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    read_dictionary(job.spec, job.inputs, out)
