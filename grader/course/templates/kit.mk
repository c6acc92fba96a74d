ifeq ($(OS),Windows_NT)
PYTHON ?= py
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

.PHONY: check play report setup

# Grading has pandas. Here it is installed only if your code imports it.
PANDAS := $(if $(shell grep -rlsE "(import|from) +pandas" student_agents),.venv/pandas)

check play report: .venv/ready $(PANDAS)
	@$(BIN)/python -m grader $@ $(ARGS)

setup: .venv/ready

.venv/ready: requirements.txt
	@$(PYTHON) -c 'from grader.interpreter import require_supported; require_supported()'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	@touch $@

.venv/pandas: .venv/ready
	$(BIN)/python -m pip install --quiet pandas
	@touch $@
