import pbdmt.workflow.startup
from pbdmt.interop.fairseq_jobs import translate_with_fairseq
from pbdmt.interop.fairseq_tools import Fairseq
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    fairseq = Fairseq(job.project.fairseq_environment(), snakemake.threads)
    translate_with_fairseq(job.spec, job.inputs, out, fairseq)
