import pbdmt.workflow.startup
from pbdmt.workflow.job import running
from pbdmt.workflow.sources import check_sources

with running(snakemake) as project:
    check_sources(project)
