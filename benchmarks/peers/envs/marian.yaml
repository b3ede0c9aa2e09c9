# The wheel holds Marian itself, built with MKL.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - pymarian==1.12.42
