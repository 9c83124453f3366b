# Each target makes the environment that it needs. They need Python 3.11 or newer.
PYTHON ?= python3

.PHONY: demo test lint bench

demo: .venv-demo/.ready
	@.venv-demo/bin/python docs/examples/demo.py

test: .venv/.ready
	.venv/bin/python -m pytest --numprocesses=auto --maxprocesses=8

lint: .venv/.ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy --strict
	.venv/bin/lint-imports --no-cache
	.venv/bin/typedburr lint docs/examples

bench: .venv/.ready
	.venv/bin/python tests/benchmarks/steps.py
	.venv/bin/python tests/benchmarks/checks.py

.venv-demo/.ready: EXTRAS = mypy
.venv/.ready: EXTRAS = dev
%/.ready: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --disable-pip-version-check --editable ".[$(EXTRAS)]"
	@touch $@
