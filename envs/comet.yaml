# COMET pins numpy below 2 and transformers below 5, so it cannot share pbdmt's environment.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - unbabel-comet==2.2.7
      - torch==2.13.0
      - setuptools<81  # COMET's torchmetrics imports pkg_resources
