import pbdmt.workflow.startup
from pbdmt.corpus.lexicon import build_lexicon
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    build_lexicon(job.spec, job.inputs, out)
