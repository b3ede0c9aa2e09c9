from pbdmt.hardware import tune_process
from pbdmt.training.teacher_cache import cache_teacher
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    tune_process(snakemake.threads)
    cache_teacher(job.spec, job.inputs, out)
