import pbdmt.workflow.startup
from pbdmt.workflow.job import running
from pbdmt.workflow.results.record import record

with running(snakemake) as project:
    record(project)
