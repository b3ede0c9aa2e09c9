# snakemake --profile slurm. Your site's names go in site.yaml; resources come from the plan.
executor: slurm
jobs: 100
local-cores: 4
keep-going: true
latency-wait: 120
slurm-requeue: true
