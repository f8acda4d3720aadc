ENV := $(CURDIR)/.conda
BIN := .conda/bin
MICROMAMBA := $(if $(shell command -v micromamba),micromamba,.bootstrap/env/bin/micromamba)
CONDA = $(MICROMAMBA) $(if $(wildcard .conda/conda-meta),install,create) --yes --quiet --prefix "$(ENV)" --override-channels --channel conda-forge
# pip builds rpy2 against this environment's R, which takes its compiler and no wheel built for another.
PIP := $(MICROMAMBA) run --prefix "$(ENV)" python -m pip install --quiet --no-cache-dir --root-user-action=ignore

.PHONY: env demo lint test test-slow bench calibrate

env: .conda/.user

demo: env
	$(BIN)/pyirt-bridge demo --out demo-output --force

lint: .conda/.developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

test-slow: .conda/.developer
	$(BIN)/pytest -m slow

calibrate: env
	$(BIN)/python -m calibration

bench: .conda/.benchmarks
	$(BIN)/python -m benchmarks

.conda/.user: environment.yml pyproject.toml | $(filter .bootstrap/%,$(MICROMAMBA))
	$(CONDA) --file environment.yml
	$(PIP) --editable .
	touch $@

.conda/.developer: .conda/.user environment-dev.yml
	$(CONDA) --file environment.yml --file environment-dev.yml
	$(PIP) --editable ".[dev]"
	touch $@

.conda/.benchmarks: .conda/.developer
	$(PIP) --editable ".[bench]"
	touch $@

.bootstrap/env/bin/micromamba:
	python3 -m pip install --quiet --upgrade --target .bootstrap/python py-rattler
	PYTHONPATH=.bootstrap/python python3 scripts/get_micromamba.py .bootstrap/env
