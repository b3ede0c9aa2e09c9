import pbdmt.workflow.startup
from pbdmt.training.check import check
from pbdmt.workflow.job import running

with running(snakemake) as project:
    check(project.results, project.placement(None), project.plan.needed_by(project.run.only))
