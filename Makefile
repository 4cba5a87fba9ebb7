# Each target sets up the virtual environment first, if it is missing or out of date.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
BUILD_INPUTS := Makefile pyproject.toml constraints.txt hatch_build.py $(wildcard dtd/*/*.c mapper/*/*.c)

.PHONY: demo test lint constraints lowest

demo: $(VENV)/installed
	$(BIN)/gatherer serve --demo $(ARGS)

test: $(VENV)/installed-test
	$(BIN)/pytest -n 3 --dist worksteal $(ARGS)

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/python -m pip install --quiet '.[alerts,browser,celery,maxmind,oracle,parquet,postgresql,s3,sftp,test,lint]'
	build/pins/bin/python -m pip freeze --exclude xml-gatherer > constraints.txt

# Runs the tests on the oldest versions that pyproject.toml allows.
LOWEST := build/lowest/bin
lowest:
	$(PYTHON) -m venv --clear build/lowest
	$(LOWEST)/python -m pip install --quiet uv
	$(LOWEST)/uv pip install --quiet --python $(LOWEST)/python --resolution lowest-direct -e '.[alerts,browser,celery,maxmind,oracle,parquet,postgresql,s3,sftp]'
	$(LOWEST)/uv pip install --quiet --python $(LOWEST)/python -e '.[test]'
	$(LOWEST)/pytest -n 3 $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Gatherer needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(BUILD_INPUTS) | $(BIN)/python
	$(INSTALL) -e .
	@touch $@

$(VENV)/installed-test: $(BUILD_INPUTS) | $(BIN)/python
	$(INSTALL) -e '.[alerts,browser,celery,maxmind,oracle,parquet,postgresql,s3,sftp,test]'
	@touch $@ $(VENV)/installed

$(VENV)/installed-lint: $(BUILD_INPUTS) | $(BIN)/python
	$(INSTALL) -e '.[alerts,browser,celery,maxmind,oracle,parquet,postgresql,s3,sftp,lint]'
	@touch $@ $(VENV)/installed
