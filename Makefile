PYTHON ?= python3
BIN := .venv/bin
# The strict mode lets mypy follow the package's folders. It links each file, so the install
# is repeated whenever the list of files changes.
INSTALL := $(BIN)/pip install --quiet -c constraints.txt --config-settings editable_mode=strict -e
FILES := $(shell find bot migrations model -type f -not -path '*/__pycache__/*' | sort | cksum | cut -d' ' -f1)

.PHONY: demo install test quick lint graphs

demo: install
	@$(BIN)/rarm-bot demo

install: .venv/bot-$(FILES)

test: .venv/dev-$(FILES)
	@tests/install-servers.sh
	$(BIN)/pytest

quick: .venv/dev-$(FILES)
	$(BIN)/pytest -m 'not server'

lint: .venv/dev-$(FILES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/mypy plugins

graphs: .venv/dev-$(FILES)
	$(BIN)/python -m rarm.model.runtime.onnx.export

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/bot-$(FILES): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a few minutes."
	@$(INSTALL) .
	@rm -f .venv/bot-*; touch $@

.venv/dev-$(FILES): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a few minutes."
	@$(INSTALL) '.[dev]'
	@rm -f .venv/bot-* .venv/dev-*; touch $@ .venv/bot-$(FILES)
