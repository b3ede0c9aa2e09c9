from pbdmt.workflow.record import record
from pbdmt.workflow.job import running

with running(snakemake) as project:
    record(project)
