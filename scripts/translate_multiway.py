from pbdmt.decoding.job import translate_multiway
from pbdmt.hardware import tune_process
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    tune_process(snakemake.threads)
    translate_multiway(job.spec, job.inputs, out)
