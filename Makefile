PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PROTOS := $(wildcard protos/rehabscope/v1/*.proto)
STUBS ?= sdk

.PHONY: demo test lint stubs benchmark

demo: .venv/installed
	$(BIN)/rehabscope demo --out out/demo

# One thread for each process, since torch's threads spin while they wait for a busy core.
test: .venv/installed-test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2
	$(BIN)/lint-imports
	$(BIN)/buf lint
	@fresh=$$(mktemp -d) && $(MAKE) -s stubs STUBS=$$fresh \
	  && diff -r -x __init__.py -x __pycache__ $$fresh/rehabscope/v1 sdk/rehabscope/v1; \
	  stale=$$?; rm -r $$fresh; [ $$stale = 0 ] || { echo "The stubs are stale: run make stubs"; exit 1; }

stubs: .venv/installed-lint
	PATH="$(CURDIR)/$(BIN):$$PATH" python -m grpc_tools.protoc -Iprotos --python_out=$(STUBS) \
	  --grpc_python_out=$(STUBS) --mypy_out=quiet:$(STUBS) --mypy_grpc_out=quiet,only_sync:$(STUBS) $(PROTOS)

benchmark: .venv/installed-train
	for name in speed sweep replicas gateway scoring accuracy consistency symmetry abnormality fugl_meyer; do $(BIN)/python benchmarks/$$name.py || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
