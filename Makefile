PYTHON ?= python3
BIN := .venv/bin

.PHONY: install test test-slow lint demo

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[local,minigrid,dask,launchers,dev]"
	touch $@

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup -m "not slow"

test-slow: install
	$(BIN)/pytest -m slow

# mypy cannot follow setuptools' package-dir mapping, so it is shown the packages under their installed names.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .typing/thinkrun
	ln -sf ../../conf ../../modules ../../pipeline .typing/thinkrun/
	$(BIN)/mypy

demo: install
	$(BIN)/thinkrun run experiment=demo
	$(BIN)/thinkrun report
