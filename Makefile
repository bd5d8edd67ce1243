PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export MLFLOW_DISABLE_TELEMETRY := true
export DVC_NO_ANALYTICS := 1

.PHONY: setup run test lint lock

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
	.venv/bin/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lock:
	uv pip compile pyproject.toml --extra dask --extra text --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
