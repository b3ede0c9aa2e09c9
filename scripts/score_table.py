import pbdmt.workflow.startup
from pbdmt.workflow.assemble import make_table
from pbdmt.workflow.job import running

with running(snakemake) as project:
    make_table(project, snakemake.wildcards.table)
