ifeq ($(OS),Windows_NT)
PYTHON ?= py
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: check play report setup

# The large libraries are installed when your work first calls for them. `make setup` does not wait.
SCIPY := $(if $(shell grep -rls scipy student_agents),.venv/scipy)
PANDAS := $(if $(shell grep -rlsE "(import|from) +pandas" student_agents),.venv/pandas)
ANSWERS := $(shell grep -rlsvE "^(%%|[[:space:]]*$$)" report_template/answers)
THE_REST := $(if $(ANSWERS)$(filter --plot,$(ARGS)),.venv/ready)

check play report: .venv/first $(SCIPY) $(PANDAS) $(THE_REST)
	@$(BIN)/python -m grader $@ $(ARGS)

report setup: .venv/ready

.venv/first: requirements-check.txt
	@$(PYTHON) -c 'from grader.interpreter import require_supported; require_supported()'
	$(PYTHON) -m venv .venv
	$(INSTALL) --requirement $<
	@touch $@

.venv/ready: requirements.txt .venv/first
	$(INSTALL) --requirement $<
	@touch $@

# pandas calls on SciPy for some of its methods.
.venv/pandas: .venv/scipy
.venv/scipy .venv/pandas: .venv/first
	$(INSTALL) --constraint requirements.txt $(@F)
	@touch $@
