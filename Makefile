VENV ?= .venv
BIN := $(VENV)/bin
PYTHON ?= python3
UV := $(BIN)/uv
INSTALL := VIRTUAL_ENV=$(VENV) UV_SYSTEM_CERTS=1 $(UV) pip install
DEPENDENCIES := $(INSTALL) --quiet --requirement pyproject.toml

# uv compiles nothing, so without this every command would compile each module that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install torch dev demo neo4j model test lint reference picture e2e wheel-check git-check lowest-check benchmarks

install: $(VENV)/.torch

dev: $(VENV)/.dev

$(UV):
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

# All but sentence-transformers, whose torch is by far the largest download, so that others can run beside it.
$(VENV)/.toolpath: pyproject.toml | $(UV)
	@echo "Installing Toolpath into $(VENV)..."
	@echo sentence-transformers > $(VENV)/later.txt
	@$(INSTALL) --quiet --editable . --excludes $(VENV)/later.txt
	@touch $@

# The default model runs on a CPU without torch, so a machine with no GPU never takes the CUDA build unasked.
$(VENV)/.torch: $(VENV)/.toolpath
	@echo "Installing sentence-transformers, with torch in the build that fits this machine..."
	@if UV_HTTP_RETRIES=0 $(DEPENDENCIES) --torch-backend auto 2> $(VENV)/torch.log; then :; \
	elif [ "$$(uname)" != Linux ] || command -v nvidia-smi > /dev/null; then $(DEPENDENCIES); \
	else \
	  echo "The CPU build of torch cannot be reached (see $(VENV)/torch.log), so both are left out."; \
	  echo "Only embedding models with no ONNX export need them. 'make torch' adds the CUDA build (5 GB)."; \
	fi
	@touch $@

torch: $(VENV)/.torch
	$(DEPENDENCIES)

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
	$(BIN)/toolpath ingest examples/shop.yaml examples/helpdesk.yaml --catalog demo
	$(BIN)/toolpath search "refund Ada's last order" --catalog demo
	$(BIN)/toolpath plan "refund Ada's last order" --catalog demo
	$(BIN)/python examples/two_services.py demo
	@echo "To see the graph in Neo4j Browser, run: $(BIN)/toolpath browse --catalog demo"

test: dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --durations 10

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: dev
	$(BIN)/python scripts/reference.py

picture: demo
	$(INSTALL) --quiet playwright
	$(BIN)/python scripts/screenshot.py

e2e: dev
	$(BIN)/pytest -m e2e -s tests/e2e

wheel-check git-check lowest-check: $(UV)
	UV=$(abspath $(UV)) sh .ci/check-install $(@:-check=)

benchmarks: dev
	$(BIN)/python -m benchmarks all $(DATA)
	$(BIN)/python -m benchmarks judge --mode map
	$(BIN)/python -m benchmarks judge --mode document
