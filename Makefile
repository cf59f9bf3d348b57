PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(shell find p2v_stream -name '*.pyx' -o -name '*.pxd' -o -name '*.h')

.PHONY: install demo test campaign lint lowest sanitize schemas dashboard benchmarks

install: .venv/web

demo: .venv/web
	$(BIN)/p2v demo $(FILE)

test: .venv/dev
	$(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder

campaign: .venv/campaign
	$(BIN)/pytest -m campaign

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lowest: .venv/installed
	tests/lowest $(TESTS)

sanitize: .venv/dev
	tests/sanitize

schemas: .venv/installed
	$(BIN)/python schemas/generate.py

dashboard: .venv/installed
	$(BIN)/python deploy/grafana/generate.py

benchmarks: .venv/benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py $(NATIVE) | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/web: pyproject.toml setup.py $(NATIVE) | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[web]'
	touch $@ .venv/installed

# pip takes minutes over this many packages.
.venv/dev .venv/campaign .venv/benchmarks: pyproject.toml setup.py $(NATIVE) | $(BIN)/python
	$(BIN)/pip install --quiet 'uv>=0.14'
	$(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python \
		--reinstall-package p2v-stream --editable '.[$(@F)]'
	touch $@ .venv/installed
