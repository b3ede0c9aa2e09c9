import pbdmt.workflow.startup
from pbdmt.corpus.vocabulary import learn_vocabulary
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    learn_vocabulary(job.spec, job.inputs, out)
