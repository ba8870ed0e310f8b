VENV ?= .venv
BIN := $(VENV)/bin
PYTHON ?= python3

.PHONY: install demo test lint e2e wheel-check benchmarks

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	VIRTUAL_ENV=$(VENV) UV_SYSTEM_CERTS=1 $(BIN)/uv pip install --quiet --editable . --group dev
	touch $@

demo: install
	$(BIN)/toolpath ingest examples/shop.yaml --catalog demo
	$(BIN)/toolpath search "refund Ada's last order" --catalog demo
	$(BIN)/toolpath plan "refund Ada's last order" --catalog demo

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

e2e: install
	$(BIN)/pytest -m e2e -s tests/e2e

wheel-check: install
	UV=$(abspath $(BIN)/uv) sh .ci/check-install wheel

benchmarks: install
	$(BIN)/python -m benchmarks all $(DATA)
