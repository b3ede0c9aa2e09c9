# sockeye requires a torch older than 1.14, and a NumPy older than 2.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch=1.13.1=cpu*
  - libblas=*=*mkl
  - numpy=1.26
  - pip
  - pip:
      - sockeye==3.1.34
