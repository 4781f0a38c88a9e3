# Every target sets up .venv itself: Python 3.11 or later and make are all that is needed.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
READY := .venv/.ready
JOBS ?= auto
PYTEST := $(BIN)/python -m pytest -n $(JOBS) --maxprocesses 4 --dist loadfile --no-loadscope-reorder

ifneq ($(wildcard ../shared/data),)
export FACETEX_DATA ?= $(abspath ../shared/data)
endif

.PHONY: demo lab test test-all bench results lint setup

demo: $(READY)  ## Super-resolve a face and say where the picture is
	$(BIN)/facetex demo -o data/work/demo

lab: $(READY)  ## Open the notebooks in JupyterLab
	$(BIN)/facetex lab

test: $(READY)  ## The quick tests
	$(PYTEST) -m "not slow"

test-all: $(READY)  ## Also the browser, London and installation tests
	$(PYTEST) --durations 15

bench: $(READY)  ## Time everything beside its reference, into docs/speed.md
	$(BIN)/python -m benchmarks --page docs/speed.md

results: $(READY)  ## Run every experiment on London and Table 1 on the studio, into docs/results.md
	$(BIN)/facetex evaluate -o data/work/london
	$(BIN)/facetex evaluate table1 --database studio -o data/work/studio
	{ printf '# Results\n\n`make results` writes this page. See [evaluation](evaluation.md) for the protocol.\n'; \
	  for name in london studio; do echo; sed 's/^#/##/' data/work/$$name/summary.md; done; } > docs/results.md

lint: $(READY)  ## Style, types and the import contracts
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'facetex needs Python 3.11 or later: make PYTHON=python3.11')"
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --disable-pip-version-check -q -c constraints.txt -e ".[dev,bench,bfm,cluster]"
	@$(BIN)/python -c "import cv2" 2>/dev/null || $(MAKE) --no-print-directory headless-opencv
	touch $@

# opencv-python needs the system's libGL, which servers lack. facetex opens no windows.
.PHONY: headless-opencv
headless-opencv:
	$(BIN)/python -m pip uninstall -q -y opencv-python opencv-python-headless
	$(BIN)/python -m pip install --disable-pip-version-check -q -c constraints.txt opencv-python-headless
