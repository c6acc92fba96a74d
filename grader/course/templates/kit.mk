PYTHON ?= python3

.PHONY: check play report setup

check play report: .venv/ready
	@.venv/bin/python -m grader $@ $(ARGS)

setup: .venv/ready

.venv/ready: requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --requirement requirements.txt
	@touch $@
