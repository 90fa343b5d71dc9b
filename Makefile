PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 8
in_examples = for each in examples/*/; do (cd $$each && ../../$(BIN)/toolcast $(1)) || exit; done
OFFLINE := unshare --net $(if $(filter 0,$(shell id -u)),,--map-current-user --keep-caps)
# The branch that `make check` looks for breaking changes against.
BASE ?= $(firstword $(foreach ref,origin/main main,$(shell git rev-parse -q --verify $(ref) >/dev/null 2>&1 && echo $(ref))))

.PHONY: test test-all generate check lint demo golden conformance hosts frameworks wheel bench fuzz soak constraints

test: .venv/installed
	$(PYTEST) -m 'not slow'

# The tests of a real API are skipped if it is absent. `make .venv-apis/installed` adds Airflow and Django.
test-all: test
	PATH="$(CURDIR)/.venv-apis/programs:$$PATH" $(PYTEST) -m slow

generate: .venv/installed
	$(BIN)/toolcast generate
	$(call in_examples,generate)
	$(BIN)/python -m scripts.reference

check: .venv/installed
	$(BIN)/toolcast generate --check
	$(call in_examples,generate --check)
	$(BIN)/python -m scripts.reference --check
	$(if $(BASE),$(BIN)/toolcast diff --against $(BASE),@echo "There is no main branch to compare with.")
	$(if $(BASE),$(call in_examples,diff --against $(BASE)))

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-logo
	$(BIN)/toolcast lint
	$(call in_examples,lint)

demo: .venv/installed
	$(BIN)/toolcast generate
	@$(BIN)/python -m scripts.demo

golden: .venv/installed
	UPDATE_GOLDEN=1 $(BIN)/pytest tests/emit tests/spec/test_loader.py

# This, `hosts` and `bench` need Node.js 22.
conformance: .venv/installed tests/node_modules/installed
	$(BIN)/pytest --capture=no tests/interop/check_*.py

# Real hosts, in a network namespace that has only loopback. This and `frameworks` need Linux. On
# Ubuntu, run them as root, or after `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`.
hosts: .venv/installed tests/hosts/node_modules/installed tests/node_modules/installed
	$(OFFLINE) $(BIN)/pytest tests/hosts

# Agent frameworks in strict mode, and the vendors' SDKs, with no network and no tracing.
frameworks: .venv/installed .venv-frameworks/installed
	LANGSMITH_TRACING=false OPENAI_AGENTS_DISABLE_TRACING=1 $(OFFLINE) .venv-frameworks/bin/pytest tests/frameworks

wheel: .venv/installed
	$(BIN)/pytest tests/check_install.py

# ONLY="calls startup" picks benchmarks. The peers have an environment of their own.
bench: .venv-bench/installed tests/node_modules/installed
	.venv-bench/bin/python -m tests.benchmarks $(ONLY)

SECONDS ?= 180
fuzz: .venv/installed
	$(BIN)/python $(INSTALL) atheris
	for target in loader importer openapi framing uris sealed forwarded statements; do $(BIN)/python -m tests.fuzz $$target $(SECONDS) || exit; done

# `make test-all` runs the same soak with fewer faults. This needs PostgreSQL and PgBouncer.
KILLS ?= 1000
soak: .venv/installed
	CI=true SOAK_KILLS=$(KILLS) $(BIN)/pytest --capture=no tests/agentnet/test_soak.py tests/jobs/test_soak.py

constraints:
	$(PYTHON) -m venv --clear .venv-pins
	.venv-pins/bin/pip install --quiet --editable '.[dev]'
	.venv-pins/bin/pip freeze --exclude-editable > constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --editable '.[dev]'
	touch $@

.venv-bench/installed: pyproject.toml constraints.txt tests/benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python $(INSTALL) --editable '.[postgres]' -r tests/benchmarks/peers/requirements.txt
	touch $@

# The frameworks need an older `mcp` than ours.
.venv-frameworks/installed: tests/frameworks/constraints.txt
	$(PYTHON) -m venv .venv-frameworks
	.venv-frameworks/bin/python -m pip install --quiet --constraint $< pytest jsonschema anthropic google-genai \
		langchain langchain-mcp-adapters langchain-openai langchain-google-genai 'pydantic-ai-slim[mcp,openai]' openai-agents
	touch $@

# Airflow's pins are not ours, so it has an environment of its own.
.venv-apis/installed: tests/real/constraints.txt
	$(PYTHON) -m venv .venv-apis
	.venv-apis/bin/python -m pip install --quiet --constraint $< apache-airflow django-filter drf-spectacular
	mkdir -p .venv-apis/programs
	ln -sf ../bin/airflow ../bin/django-admin .venv-apis/programs
	touch $@

%/node_modules/installed: %/package.json
	cd $* && npm install --no-package-lock --no-audit --no-fund
	touch $@
