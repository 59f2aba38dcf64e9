PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
READY := .venv/.ready

.PHONY: setup demo test lint pins

setup: $(READY)

demo: $(READY)
	$(BIN)/modelrace run timm:resnet18.a1_in1k

test: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Resolve pyproject.toml again, keeping the versions that still fit. UPGRADE=1 takes the newest.
pins: | $(UV)
	$(UV) pip compile pyproject.toml --extra dev --universal --python-version 3.11 --quiet \
		--no-header --no-annotate $(if $(UPGRADE),--upgrade) --output-file requirements.txt

# Without compiled bytecode, every import takes about twice as long.
$(READY): requirements.txt pyproject.toml | $(UV)
	$(UV) pip install --python $(BIN)/python --compile-bytecode --constraints requirements.txt \
		--editable '.[dev]'
	touch $@

$(UV):
	$(PYTHON) tools/bootstrap.py
