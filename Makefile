PYTHON ?= python3
BIN := .venv/bin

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

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

INSTALL = $(BIN)/uv pip install --quiet --system-certs --compile-bytecode --python $(BIN)/python --editable

.venv/installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) '.[dev]'
	touch $@ .venv/installed
