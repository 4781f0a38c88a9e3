# Every target sets up .venv itself: Python 3.14 or later and make are all that is needed.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip --disable-pip-version-check -q
JOBS ?= auto
EXPERIMENTS ?= everyday occlusion blind noise confidence groups holes frames oracle table1 keypoints completion views profiles
PYTEST := $(BIN)/python -m pytest -n $(JOBS) --maxprocesses 4 --dist loadfile --no-loadscope-reorder

ifneq ($(wildcard ../shared/data),)
export FACETEX_DATA ?= $(abspath ../shared/data)
endif

.PHONY: demo lab test test-all bench results lint setup

demo: .venv/.run  ## Super-resolve a face and say where the picture is
	$(BIN)/facetex demo -o data/work/demo

lab: .venv/.run  ## Open the notebooks in JupyterLab
	$(BIN)/facetex lab

test: .venv/.test  ## The quick tests
	$(PYTEST) -m "not slow"

test-all: .venv/.all  ## Also the browser, London, training and installation tests
	$(PYTEST) --durations 15

bench: .venv/.dev  ## Time everything beside its reference, into docs/speed.md
	$(BIN)/python -m benchmarks --page docs/speed.md

results: .venv/.run  ## Run the experiments on London, into docs/results.md; a stopped run resumes
	$(BIN)/facetex evaluate $(EXPERIMENTS) -o data/work/results
	{ echo '# Results'; echo; echo '`make results` writes this page, on london, by [the protocol](evaluation.md).'; \
	  tail -n +3 data/work/results/summary.md; } > docs/results.md

lint: .venv/.dev  ## Style, types and the import contracts
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/.dev

# Each target installs only the extras that it needs.
.venv/.test: EXTRAS := [test]
.venv/.dev: EXTRAS := [dev,bench,bfm,cluster]
.venv/.all: EXTRAS := [dev,bench,bfm,cluster,train]

# The tested versions if this Python and system have wheels of them all, else the newest that do.
install = $(PIP) install --only-binary :all: -c constraints.txt $(1) 2>.venv/pinned.log \
	|| { echo "Not every tested version installs here (see .venv/pinned.log); taking others"; \
	     $(PIP) install --prefer-binary $(1); }

# opencv-python needs the system's libGL, which servers lack. facetex opens no windows.
.venv/.run .venv/.test .venv/.dev .venv/.all: pyproject.toml constraints.txt
	$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 14) and 'facetex needs Python 3.14 or later: make PYTHON=python3.14')"
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo 'Installing .$(EXTRAS) into .venv'
	@$(call install,-e ".$(EXTRAS)")
	@$(BIN)/python -c "import cv2" 2>/dev/null || { \
		$(PIP) uninstall -y opencv-python opencv-python-headless; \
		$(call install,"opencv-python-headless>=5.1"); }
	@touch $@
