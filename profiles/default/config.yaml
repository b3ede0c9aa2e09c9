# Snakemake applies this to every run.

# Keys and checksums decide what is stale. Edited scripts and reinstalled packages do not.
rerun-triggers: [mtime]
# Outputs get their names by rename, so one that exists is whole, even after a kill.
ignore-incomplete: true
# Most jobs take one core and some seconds, and a solver would cost as much as they do.
scheduler: greedy
