import pbdmt.workflow.startup
from pbdmt.corpus.download import download
from pbdmt.workflow.job import building

with building(snakemake) as (job, out):
    download(job.spec, out, job.project.mirror, job.beside("checksums"))
