PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export MLFLOW_DISABLE_TELEMETRY := true
export DVC_NO_ANALYTICS := 1
# The tests fill the cores already, and idle threads would spin.
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 .venv/bin/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

.PHONY: setup run test test-all lint lock

setup: .venv/installed

.venv/installed: requirements.lock pyproject.toml
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint requirements.lock uv
	.venv/bin/uv pip install --quiet --python .venv --compile-bytecode --requirement requirements.lock --editable .
	test -e .git || .venv/bin/dvc config --local core.no_scm true
	touch $@

run: setup
	.venv/bin/dvc repro

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

test: lint
	$(PYTEST) -m "not slow"

test-all: lint
	$(PYTEST)

lock:
	uv pip compile pyproject.toml --extra dask --extra text --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
