PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
READY := .venv/.ready

.PHONY: setup demo test test-slow lint pins

setup: $(READY)

demo: $(READY)
	$(BIN)/modelrace run timm:resnet18.a1_in1k

# These start a fleet, build other environments, quantise, compile, or take many exports or runs.
SLOW := tests/fleet tests/shipping tests/flows/test_interruption.py \
	$(addprefix tests/engines/test_,ipex.py generation.py int8.py inductor.py model_kinds.py) \
	$(addprefix tests/models/test_,huggingface.py sources.py) \
	$(addprefix tests/history/test_,releases.py nights.py watch.py)
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile

test: $(READY)
	$(PYTEST) $(addprefix --ignore=,$(SLOW))

test-slow: $(READY)
	$(PYTEST) $(SLOW)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Resolve pyproject.toml and the side environments again, keeping the versions that still fit.
# UPGRADE=1 takes the newest.
COMPILE = $(UV) pip compile --python-version 3.11 --quiet --no-header --no-annotate \
	$(if $(UPGRADE),--upgrade)
ENGINES := src/modelrace/engines
X86_LINUX := --python-platform x86_64-manylinux_2_28
side = $(COMPILE) $(ENGINES)/$(1).in $(2) --output-file $(ENGINES)/$(1).txt
pins: | $(UV)
	$(COMPILE) pyproject.toml --extra dev --universal --output-file requirements.txt
	$(call side,openvino/optimum-intel,--universal)
	$(call side,ipex/ipex,$(X86_LINUX))
	$(call side,ipex_llm/ipex-llm,$(X86_LINUX))

# Without compiled bytecode, every import takes about twice as long.
$(READY): requirements.txt pyproject.toml | $(UV)
	$(UV) pip install --python $(BIN)/python --compile-bytecode --constraints requirements.txt \
		--editable '.[dev]'
	touch $@

$(UV):
	$(PYTHON) tools/bootstrap.py
