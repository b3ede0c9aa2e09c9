from pbdmt.hardware import tune_process
from pbdmt.training.loop import train
from pbdmt.workflow.job import store_job

with store_job(snakemake) as job:
    tune_process(snakemake.threads)
    train(job.spec, job.inputs, job.folder, job.beside("resume"), job.beside("tensorboard"))
