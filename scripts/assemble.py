import pbdmt.workflow.startup
from pbdmt.workflow.assemble import assemble
from pbdmt.workflow.job import running

with running(snakemake) as project:
    assemble(project)
