# Defaults for `snakemake --config KEY=VALUE`. docs/settings.md describes each key.
study: demo
budget: 1.0
