PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install
# Many tests start a process, which should find its modules compiled.
PYTEST := env PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --dist loadgroup

.PHONY: install test test-slow lint demo bench

install: .venv/installed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --quiet --constraint constraints.txt --editable ".[local,hub,gym,minigrid,dask,launchers,dev]"
	touch $@

test: install
	$(PYTEST) --numprocesses auto --maxprocesses 4 -m "not slow"

# Four workers even on two cores, since many of these tests wait. MLflow's helper lowers its own priority, and
# would starve among them unless they are as low.
test-slow: install
	nice -n 19 $(PYTEST) --numprocesses 4 -m slow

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
	$(BIN)/thinkrun report --columns digits
	@echo "The tiny model cannot multiply three-digit numbers in text, so expect cot to get only the one-digit products,"
	@echo "and iipc too, whose last stage answers in text. This says nothing about the strategies on a capable model."

bench: install .venv-inspect/installed
	$(BIN)/python -m compileall -q conf modules pipeline
	$(BIN)/python -m benchmarks $(ONLY)

# pip compiles what it installs, so neither side pays for that while it is timed.
.venv-inspect/installed: constraints.txt
	$(PYTHON) -m venv .venv-inspect
	.venv-inspect/bin/pip install --quiet inspect-ai==0.3.298 openai==3.76.1 $$(grep -iE '^(numpy|scipy|sympy)==' constraints.txt)
	touch $@
