ifeq ($(OS),Windows_NT)
PYTHON ?= py
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
INSTALL := env -u DISCORD_TOKEN -u GRADER_MODEL_KEY $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/python -m pytest --numprocesses auto --dist worksteal

.PHONY: grade mark suggest collect send release check report setup test test-slow lint bench

grade mark release check report: .venv/ready
	@exec $(BIN)/python -m grader $@ $(ARGS)

mark: $(if $(GRADER_MODEL_URL),.venv/ready-suggest)

suggest: .venv/ready-suggest
	@exec $(BIN)/python -m grader suggest $(ARGS)

collect: .venv/ready-discord
	@exec $(BIN)/python -m grader collect $(CHANNEL) $(ARGS)

send: .venv/ready-discord
	@exec $(BIN)/python -m grader send $(ARGS)

setup: .venv/ready

test: .venv/ready-dev
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/ready-dev
	$(PYTEST) -m slow $(ARGS)

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

bench: .venv/ready-dev
	$(BIN)/python -m benchmarks $(ARGS)

.venv/ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'from grader.interpreter import require_supported; require_supported()'
	@echo "Setting up .venv (once, about a minute)"
	@$(PYTHON) -m venv .venv
	@$(INSTALL) .
	@touch $@

.venv/ready-discord: .venv/ready
	@$(INSTALL) '.[discord]'
	@touch $@

.venv/ready-suggest: .venv/ready
	@$(INSTALL) '.[suggest]'
	@touch $@

.venv/ready-dev: .venv/ready
	@$(INSTALL) '.[dev]'
	@touch $@
