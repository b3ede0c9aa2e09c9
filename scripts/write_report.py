import pbdmt.workflow.startup
from pbdmt.workflow.job import running
from pbdmt.workflow.results.report import update_report

with running(snakemake) as project:
    update_report(project)
