PYTHON ?= python3
# The release that the tests run on. For another build: make test TORCH=torch
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo chatbot test lint wheel

demo: .venv/base
	$(BIN)/guardrail demo

chatbot: .venv/examples
	$(BIN)/python -m examples.chatbot $(ARGS)

# The models are small, so two processes with a thread each finish sooner than one with two.
test: .venv/dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Installs the wheel, with no extras, outside the checkout, and runs the demo there.
wheel: .venv/dev
	set -e; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; \
	$(BIN)/python -m build --outdir "$$work" . > "$$work/build.log" 2>&1 || { cat "$$work/build.log"; exit 1; }; \
	$(PYTHON) -m venv "$$work/venv"; \
	$(BIN)/pip --python "$$work/venv/bin/python" install --quiet --no-compile '$(TORCH)' "$$work"/*.whl; \
	cd "$$work" && OMP_NUM_THREADS=1 venv/bin/guardrail demo

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet '$(TORCH)' --editable .
	touch $@

.venv/examples: .venv/base
	$(BIN)/pip install --quiet '$(TORCH)' --editable '.[examples]'
	touch $@

.venv/dev: .venv/base
	$(BIN)/pip install --quiet '$(TORCH)' --editable '.[dev]'
	touch $@
