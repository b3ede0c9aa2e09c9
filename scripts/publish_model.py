from pathlib import Path

from pbdmt.workflow.job import running
from pbdmt.workflow.publish import publish

with running(snakemake):
    publish(Path(snakemake.input[0]), Path(snakemake.output[0]))
