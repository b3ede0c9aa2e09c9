import pbdmt.workflow.startup
from pbdmt.jobs.run import run_spec

run_spec(snakemake)
