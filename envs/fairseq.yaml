# fairseq needs Python 3.10 or older, so it cannot share an environment with Snakemake.
channels:
  - conda-forge
dependencies:
  - fairseq=0.12.3
  - python=3.10
  - pytorch=2.10.*=cpu*
