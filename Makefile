# Each target makes the environment that it needs. They need Python 3.11 or newer.
PYTHON ?= python3

.PHONY: demo ui test lint bench vsix editors

demo: .venv-demo/.ready
	@.venv-demo/bin/python docs/examples/demo.py

ui: .venv-demo/.ready
	@rm -rf .venv-demo/runs
	@.venv-demo/bin/python docs/examples/sample_runs.py .venv-demo/runs
	@.venv-demo/bin/typedburr ui --storage-dir .venv-demo/runs

test: .venv/.ready
	.venv/bin/python -m pytest --numprocesses=auto --maxprocesses=8 -rfEs

lint: .venv/.ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy --strict
	.venv/bin/lint-imports --no-cache
	.venv/bin/typedburr lint docs/examples
	cd docs/examples && ../../.venv/bin/mypy --strict agents/*.py

BENCHMARKS ?= serving storage subgraphs checks editor steps values streams children starting tracking ui

bench: .venv-bench/.ready
	@for name in $(BENCHMARKS); do echo; .venv-bench/bin/python tests/benchmarks/$$name.py || exit; done

# The VS Code extension. It needs Node.js 20 or newer.
vsix:
	mkdir -p dist
	cd lint/vscode && npm install --no-audit --no-fund && npm run package -- --out ../../dist/typedburr.vsix

# Drives real editors. It needs Neovim 0.11 or newer, code-server and Chromium on PATH.
editors: .venv/.ready vsix
	.venv/bin/python -m pytest tests/server/real_editors.py

.venv-demo/.ready: EXTRAS = mypy,ui
.venv/.ready: EXTRAS = dev
.venv-bench/.ready: EXTRAS = bench
%/.ready: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --disable-pip-version-check --editable ".[$(EXTRAS)]"
	@touch $@
