PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[dev]"
	touch $@

demo: .venv/installed
	$(BIN)/neurosir demo --out demo --overwrite

test: .venv/installed
	$(BIN)/python -m pytest --quiet --numprocesses 2 --dist worksteal -m "not thorough"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python benchmarks/accuracy.py
	$(BIN)/python benchmarks/accuracy.py large --seeds 1
	$(BIN)/python benchmarks/atlas.py
	$(BIN)/python benchmarks/calibration.py
	$(BIN)/python benchmarks/features.py
	$(BIN)/python benchmarks/scale.py
