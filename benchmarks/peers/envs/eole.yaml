channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - eole==0.6.4
      - torch==2.13.0  # the same as ours
      - torch-optimi==0.3.3  # its Adam for pure bf16
      - aiohttp==3.14.5  # eole's command line imports it, but does not declare it
