import pbdmt.workflow.startup
from pbdmt.corpus.read import read_corpus
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    read_corpus(job.spec, job.inputs, out)
