VENV ?= .venv
BIN := $(VENV)/bin
PYTHON ?= python3
UV := $(BIN)/uv
INSTALL := VIRTUAL_ENV=$(VENV) UV_SYSTEM_CERTS=1 $(UV) pip install

# uv compiles nothing, so without this every command would compile each module that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install dev demo neo4j model test lint reference e2e wheel-check benchmarks

install: $(VENV)/.torch

dev: $(VENV)/.dev

$(UV):
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

# All but torch, which is by far the largest download, so that others can run beside it.
$(VENV)/.toolpath: pyproject.toml | $(UV)
	@echo "Installing Toolpath into $(VENV)..."
	@echo torch > $(VENV)/later.txt
	@$(INSTALL) --quiet --editable . --excludes $(VENV)/later.txt
	@touch $@

$(VENV)/.torch: $(VENV)/.toolpath
	@echo "Installing torch, in the build that fits this machine..."
	@$(INSTALL) --quiet --requirement pyproject.toml --torch-backend auto 2> $(VENV)/torch.log || { \
	  echo "PyTorch's own builds cannot be reached (see $(VENV)/torch.log), so there is no CPU build to take."; \
	  echo "Installing the default build instead. On Linux it brings CUDA, which takes about 5 GB."; \
	  $(INSTALL) --quiet --requirement pyproject.toml; }
	@touch $@

$(VENV)/.dev: $(VENV)/.torch
	$(INSTALL) --quiet --editable . --group dev
	@touch $@

# Through a pipe each download reports in lines, which do not overwrite another's.
neo4j: $(VENV)/.toolpath
	@test -n "$$NEO4J_URI" || $(BIN)/toolpath db start 2>&1 | cat

model: $(VENV)/.toolpath
	@$(BIN)/python scripts/fetch_model.py

demo:
	@$(MAKE) --no-print-directory --jobs 3 install neo4j model
	$(BIN)/toolpath ingest examples/shop.yaml --catalog demo
	$(BIN)/toolpath search "refund Ada's last order" --catalog demo
	$(BIN)/toolpath plan "refund Ada's last order" --catalog demo

test: dev
	$(BIN)/pytest --durations 10

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: dev
	$(BIN)/python scripts/reference.py

e2e: dev
	$(BIN)/pytest -m e2e -s tests/e2e

wheel-check: $(UV)
	UV=$(abspath $(UV)) sh .ci/check-install wheel

benchmarks: dev
	$(BIN)/python -m benchmarks all $(DATA)
