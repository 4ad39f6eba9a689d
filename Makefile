PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint benchmarks

demo: .venv/.demo
	$(BIN)/python examples/demo.py

test: .venv/.test
	$(BIN)/python -m pytest -q

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# `make benchmarks NAME=iteration` runs one. BigARTM's old protobuf needs an environment of its own.
benchmarks: .venv/.benchmarks .cache/bigartm/.ready
	BIGARTM_PYTHON=$(CURDIR)/.cache/bigartm/bin/python $(BIN)/python -m benchmarks $(NAME)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.PRECIOUS: .venv/.%
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

.cache/bigartm/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet bigartm10 "protobuf<3.21" six scipy
	touch $@
