# The jobs' environment under `--sdm conda`. rules/common.smk sets PBDMT_ROOT to the checkout.
# On Linux, pip's usual torch is the CUDA build, and needs only the GPU's driver beside it.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint "${PBDMT_ROOT}/constraints.txt"
      - --editable "${PBDMT_ROOT}"
