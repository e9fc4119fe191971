PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
LITELLM ?= .litellm/bin/litellm
SHELL := bash

.PHONY: run install test test-pages test-clients test-frameworks test-faults test-upgrade bench lint

run: .venv/runnable ## Start Naturali with a demo project
	$(BIN)/naturali serve --demo --port $(PORT)

install: .venv/installed

test: install ## Set DATABASE_URL to run the same tests on PostgreSQL
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

test-pages: install ## axe in both themes, and the phone width, on every page
	$(BIN)/python -m pytest tests/pages -m pages $(ARGS)

test-clients: install ## A generated TypeScript client and the API fuzzer; needs Node.js 20.19+
	npm install --prefix tests/sdk --no-package-lock --no-audit --no-fund --ignore-scripts
	$(BIN)/python -m pytest tests/sdk -m clients $(ARGS)

test-frameworks: install .frameworks/installed ## The real agent frameworks, through the gateway and the adapters
	cd naturali/client && ../../$(BIN)/mypy --python-executable ../../.frameworks/bin/python -p naturali_client
	source .ci/node && $(BIN)/python -m pytest tests/frameworks -m frameworks -n 2 --dist worksteal $(ARGS)

test-faults: install ## Crashes of real processes, PostgreSQL and Redis; FAULT_TURNS=1000 for the long form
	source .ci/services && $(BIN)/python -m pytest tests/faults -m faults -n 3 --dist loadgroup -rP $(ARGS)

test-upgrade: install ## Each release's data, backup and exports under today's code, on both databases
	source .ci/services && $(BIN)/python -m pytest tests/upgrade -m upgrade -n 2 --dist loadgroup $(ARGS)

bench: install $(LITELLM) ## The table in docs/performance.md, on both databases
	source .ci/services && start_postgres && $(BIN)/python manage.py bench --postgres-url "$$POSTGRES_URL" --litellm $(LITELLM) $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry naturali memory wiki approvals
	$(BIN)/python manage.py makemigrations --check --dry-run

.frameworks/installed: tests/frameworks/requirements.txt tests/frameworks/package.json
	@echo "Installing the agent frameworks into .frameworks…"
	@$(PYTHON) -m venv .frameworks
	@.frameworks/bin/python -m pip install --quiet --disable-pip-version-check -r tests/frameworks/requirements.txt
	@cp tests/frameworks/package.json .frameworks/
	@source .ci/node && npm install --prefix .frameworks --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

.litellm/bin/litellm: naturali/bench/peer-requirements.txt
	@echo "Installing LiteLLM, the benchmark's peer, into .litellm…"
	@$(PYTHON) -m venv .litellm
	@.litellm/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

.venv/installed: .venv/runnable
	@echo "Installing the tools for tests and checks…"
	@$(INSTALL) -e '.[dev]'
	@touch $@

.venv/runnable: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Naturali needs Python 3.11 or newer: make PYTHON=python3.12 …")'
	@echo "Installing Naturali into .venv, which takes a minute or two…"
	@$(PYTHON) -m venv .venv
	@$(INSTALL) -e .
	@touch $@
