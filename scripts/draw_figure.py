import pbdmt.workflow.startup
from pbdmt.workflow.job import running
from pbdmt.workflow.results.report import make_figure

with running(snakemake) as project:
    make_figure(project, snakemake.wildcards.figure)
