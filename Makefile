PYTHON ?= python3
BIN := .venv/bin

LOWEST := .venv/lowest

.PHONY: run test suite lint format docs lowest

run: .venv/run-ready
	$(BIN)/bco-gym stress --train ppo

test: lint suite

suite: .venv/dev-ready
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev-ready
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# The parts of docs/reference that come from the code.
docs: .venv/dev-ready
	$(BIN)/python docs/generate.py

# The main job, on the lowest release of each dependency that the base package allows.
lowest: export NUMBA_CACHE_DIR := $(CURDIR)/$(LOWEST)/kernels
lowest: $(LOWEST)/ready
	$(LOWEST)/bin/python .ci/main_job.py

$(LOWEST)/ready: pyproject.toml .ci/lowest.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python .ci/lowest.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install -q --no-compile -c $(LOWEST)/constraints.txt -e .
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/run-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e ".[rl]"
	touch $@

.venv/dev-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q $(PIP_OPTIONS) -c constraints.txt -e ".[dev]"
	touch $@
