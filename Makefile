ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
UV := $(BIN)/uv.exe
else
PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
endif

.PHONY: demo test lint neo4j

demo: .venv/installed
	$(BIN)/kgtool infer examples/coffee.mp4 --gaze examples/coffee-gaze.txt \
		--verbs examples/verbs.txt --nouns examples/nouns.txt

test: lint
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

neo4j:
	$(PYTHON) tests/neo4j_server/launch.py

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

INSTALL = $(UV) pip install --quiet --system-certs --compile-bytecode --python .venv --editable

.venv/installed: pyproject.toml | $(UV)
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml | $(UV)
	$(INSTALL) '.[dev]'
	touch $@ .venv/installed
