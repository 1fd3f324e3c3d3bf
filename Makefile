PYTHON ?= python3
BIN := .venv/bin

.PHONY: install test test-slow lint demo bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[local,hub,gym,minigrid,dask,launchers,dev]"
	touch $@

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup -m "not slow"

test-slow: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup -m slow

# The checkers cannot follow setuptools' package-dir mapping, so they are shown the packages under their installed names.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .typing/thinkrun
	ln -sf ../../conf ../../modules ../../pipeline .typing/thinkrun/
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports --no-cache

demo: install
	$(BIN)/thinkrun run experiment=demo
	$(BIN)/thinkrun report

bench: install .venv-inspect/installed
	$(BIN)/python -m compileall -q conf modules pipeline
	$(BIN)/python -m benchmarks $(ONLY)

# pip compiles what it installs, so neither side pays for that while it is timed.
.venv-inspect/installed: constraints.txt
	$(PYTHON) -m venv .venv-inspect
	.venv-inspect/bin/pip install --quiet inspect-ai==0.3.298 openai==3.76.1 $$(grep -iE '^(numpy|scipy|sympy)==' constraints.txt)
	touch $@
