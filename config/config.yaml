# Defaults for `snakemake --config KEY=VALUE`. docs/settings.md describes each key.
# Without `study`, it is this folder's study.yaml, or else the demo.
budget: 1.0
