import pbdmt.workflow.startup
from pbdmt.workflow.job import running
from pbdmt.workflow.results.tables import make_table

with running(snakemake) as project:
    make_table(project, snakemake.wildcards.table)
