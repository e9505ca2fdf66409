PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint test-slurm test-gpu bench docs

demo: .venv/base
	rm -rf demo
	$(BIN)/eed diffuse examples/photos demo --preset mild

test: lint
	$(BIN)/pytest -n auto --maxprocesses 8 --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs root, slurm-wlm, munge and iproute2.
test-slurm: .venv/dev
	$(BIN)/pytest -m slurm

test-gpu: .venv/dev
	$(BIN)/pytest -m gpu
	$(BIN)/python -m benchmarks gpu

bench: .venv/dev
	$(BIN)/python -m benchmarks $(ONLY)

docs: .venv/dev
	$(BIN)/python docs/generate.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[train,dev]'
	touch $@ .venv/base
