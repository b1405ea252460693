PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet -c constraints.txt
# What `make demo` and `make install` bring: light, or full with torch. See docs/install.md.
SIZE := $(shell nvidia-smi -L 2> /dev/null | grep -q ^GPU && echo full || echo light)
# The strict mode lets mypy follow the package's folders. It links each file, so the install
# is repeated whenever the list of files changes.
INSTALL := $(PIP) --config-settings editable_mode=strict -e
FILES := $(shell find bot migrations model -type f -not -path '*/__pycache__/*' | sort | cksum | cut -d' ' -f1)
FORGET := rm -f .venv/light-* .venv/full-* .venv/dev-*

.PHONY: demo install test quick lint graphs gpu-check

demo: install
	@$(BIN)/rarm-bot demo

install: .venv/$(SIZE)-$(FILES)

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

# It installs nothing. The link gives the folder its package's name.
gpu-check:
	@mkdir -p .cache/path/rarm && ln -sfn ../../../model .cache/path/rarm/model
	@HF_HUB_OFFLINE=1 PYTHONPATH=.cache/path:$$PYTHONPATH $(PYTHON) -m rarm.model.gpu_check $(FLAGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/light-$(FILES): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv, without torch. The first time takes a minute."
	@$(INSTALL) . --no-deps
	@$(BIN)/python -m rarm.model.light > .venv/requirements.txt
	@$(PIP) --no-warn-conflicts -r .venv/requirements.txt
	@$(FORGET); touch $@

.venv/full-$(FILES): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a few minutes."
	@$(INSTALL) .
	@$(FORGET); touch $@ .venv/light-$(FILES)

.venv/dev-$(FILES): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a few minutes."
	@$(INSTALL) '.[dev]'
	@$(FORGET); touch $@ .venv/light-$(FILES) .venv/full-$(FILES)
