PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
CONDA ?= $(firstword $(shell command -v micromamba || command -v mamba || command -v conda))
PBDMT_FAIRSEQ_ENV ?= $(CURDIR)/.fairseq
export PBDMT_FAIRSEQ_ENV
PBDMT_COMET_ENV ?= $(CURDIR)/.comet
PBDMT_PEER_ENVS ?= $(CURDIR)/.peers
export PBDMT_PEER_ENVS

.PHONY: install demo test test-slow test-long test-slurm lint format docs fairseq comet peers bench bench-peers bench-quality gpu-wheels gpu-report

install: .venv/.installed

# torch goes first. With no GPU here, and no Slurm that may have some, its build without CUDA saves 5 GB.
TORCH := $(shell grep '^torch==' constraints.txt)
CPU_ONLY ?= $(if $(shell command -v nvidia-smi || command -v sbatch),,yes)
.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	test -z "$(CPU_ONLY)" || $(BIN)/pip install --quiet --no-deps --retries 0 '$(TORCH)' \
		--index-url https://download.pytorch.org/whl/cpu || echo "Taking torch's usual build."
	$(BIN)/pip install --quiet --constraint constraints.txt '$(TORCH)'
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/snakemake --cores $(CORES) ablation mask_matrix token_probabilities --quiet rules --config study=demo $(CONFIG)

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m 'not slow and not slurm'

test-slow: install fairseq
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m 'slow and not long'

test-long: install comet
	PBDMT_COMET_ENV="$(PBDMT_COMET_ENV)" $(BIN)/pytest -m long
	$(BIN)/snakemake --cores $(CORES) --quiet rules --config study=.ci/demo.yaml budget=0.03
	! grep -q '>missing<' results/demo/report.html

test-slurm: install
	$(BIN)/pytest -m slurm

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

format: install
	$(BIN)/ruff format
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt Snakefile rules

docs: install
	$(BIN)/python docs/settings_reference.py > docs/settings.md
	$(BIN)/python docs/study_schema.py > config/study.schema.json

fairseq:
	@test -x "$$PBDMT_FAIRSEQ_ENV/bin/fairseq-train" && exit; \
	test -n "$(CONDA)" || { echo "fairseq needs micromamba, mamba or conda. Install one."; exit 1; }; \
	$(CONDA) env create --yes --quiet --prefix "$$PBDMT_FAIRSEQ_ENV" --file envs/fairseq.yaml

comet:
	@test -x "$(PBDMT_COMET_ENV)/bin/comet-score" && exit; \
	test -n "$(CONDA)" || { echo "COMET needs micromamba, mamba or conda. Install one."; exit 1; }; \
	$(CONDA) env create --yes --quiet --prefix "$(PBDMT_COMET_ENV)" --file envs/comet.yaml

peers: $(foreach peer,marian eole sockeye,$(PBDMT_PEER_ENVS)/$(peer)/.installed)

$(PBDMT_PEER_ENVS)/%/.installed:
	@test -n "$(CONDA)" || { echo "The peers need micromamba, mamba or conda. Install one."; exit 1; }
	$(CONDA) env create --yes --quiet --prefix "$(abspath $(@D))" --file benchmarks/peers/envs/$*.yaml
	touch "$@"

bench: install fairseq
	$(BIN)/python -m benchmarks

# A peer that does not install is recorded as failed, and the rest are timed.
bench-peers: install
	-$(MAKE) --keep-going peers
	$(BIN)/python -m benchmarks train_peer

bench-quality: install fairseq
	$(BIN)/python -m benchmarks time_to_quality

# For a node that has torch and no network: collect what else the report needs, and copy .wheels there.
NODE_PYTHON ?= 3.12
gpu-wheels:
	$(PYTHON) -m pip download --quiet --dest .wheels --constraint constraints.txt --no-deps \
		--only-binary :all: --python-version $(NODE_PYTHON) \
		--platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 \
		pydantic pydantic-core annotated-types typing-inspection \
		langcodes defusedxml sentencex iso639-lang sacremoses py3langid fastchrf

# It installs only those wheels, and only under .wheels.
gpu-report: REPORT_PYTHON = $(firstword $(wildcard $(BIN)/python) $(PYTHON))
gpu-report:
	test ! -d .wheels || $(REPORT_PYTHON) -m pip install --quiet --no-index --no-deps \
		--target .wheels/packages --upgrade .wheels/*.whl
	PYTHONPATH="$(CURDIR)/src:$(CURDIR)/.wheels/packages" $(REPORT_PYTHON) -m benchmarks.gpu_report
