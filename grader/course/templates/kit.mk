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
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	@touch $@

.venv/pandas: .venv/ready
	$(BIN)/python -m pip install --quiet pandas
	@touch $@
