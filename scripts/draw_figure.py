import pbdmt.workflow.startup
from pbdmt.workflow.drawing import make_figure
from pbdmt.workflow.job import running

with running(snakemake) as project:
    make_figure(project, snakemake.wildcards.figure)
