PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check

.PHONY: demo serve test lint peers bench lock

demo: .venv/.app
	$(BIN)/hinlabel demo

serve: .venv/.app
	$(BIN)/hinlabel serve

test: .venv/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(PYTEST_ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/check-jsonschema --builtin-schema vendor.compose-spec docker-compose.yml

# The libraries that the benchmarks compare against.
peers: .venv/.peers

# About 15 minutes. For some parts only: make bench BENCH_ARGS="--parts solver"
bench: .venv/.peers
	$(BIN)/python -m benchmarks $(BENCH_ARGS)

# Pins the newest versions that pyproject.toml allows. Needs uv.
UV_COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(UV_COMPILE) --output-file requirements.txt
	$(UV_COMPILE) --constraints requirements.txt --extra dask --group dev --output-file requirements-dev.txt
	$(UV_COMPILE) --constraints requirements-dev.txt --group peers --output-file benchmarks/requirements.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml requirements.txt | $(BIN)/python
	$(PIP) install --requirement requirements.txt
	$(PIP) install --no-deps --editable .
	@touch $@

.venv/.dev: requirements-dev.txt .venv/.app
	$(PIP) install --requirement $<
	@touch $@

.venv/.peers: benchmarks/requirements.txt .venv/.app
	$(PIP) install --requirement $<
	@touch $@
