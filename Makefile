PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --prefer-binary -c constraints.txt -e
# What `make demo` and `make install` bring: light, or full with torch. See docs/install.md.
SIZE := $(shell nvidia-smi -L 2> /dev/null | grep -q ^GPU && echo full || echo light)
# The folders under their package's name, for tools that cannot use the editable install.
LINKS := $(addprefix .cache/path/rarm/,bot chat migrations model)

.PHONY: demo install test quick lint graphs gpu-check

demo: install
	@$(BIN)/rarm-bot demo

install: .venv/$(SIZE)

test: .venv/dev
	@tests/install-servers.sh
	$(BIN)/pytest -n auto

quick: .venv/dev
	$(BIN)/pytest -n auto -m 'not server and not slow'

lint: export PYTHONPATH := .cache/path
lint: .venv/dev $(LINKS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/mypy plugins

graphs: .venv/dev
	$(BIN)/python -m rarm.model.runtime.onnx.export

gpu-check: $(LINKS)
	@HF_HUB_OFFLINE=1 PYTHONPATH=.cache/path:$$PYTHONPATH $(PYTHON) -m rarm.model.gpu_check $(FLAGS)

$(LINKS):
	@mkdir -p $(@D)
	@ln -sfn ../../../$(@F) $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/full: EXTRAS := [torch]
.venv/dev: EXTRAS := [torch,postgresql,dev]
.venv/light .venv/full .venv/dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a few minutes."
	@$(INSTALL) '.$(EXTRAS)'
	@touch $@
