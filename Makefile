PYTHON ?= python3
BIN := .venv/bin
NEWEST := .venv/newest
DATA ?= ../shared/data

.PHONY: demo docs test test-newest lint test-bounds accuracy speed

demo: .venv/.demo
	$(BIN)/python examples/demo.py

docs: .venv/.docs
	$(BIN)/mkdocs build --strict

test: .venv/.dev
	$(BIN)/python -m pytest -q

lint: .venv/.dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm run --silent lint

# What a new user gets: the wheel, on the newest Python with the newest libraries. Needs micromamba.
test-newest:
	rm -rf $(NEWEST)
	micromamba create --quiet --yes --prefix $(abspath $(NEWEST)) \
		--override-channels --channel conda-forge python pip
	$(NEWEST)/bin/python -m pip wheel --quiet --no-deps --wheel-dir $(NEWEST) .
	$(NEWEST)/bin/python -m pip install --quiet "$$(ls $(NEWEST)/hogdet-*.whl)[video]" pytest hypothesis
	$(NEWEST)/bin/python -m pytest -q -W error::DeprecationWarning \
		tests/test_first_use.py tests/media/test_video.py tests/media/test_live.py \
		tests/media/test_tiff.py

# The whole suite again, with every kernel checking every index.
test-bounds: .venv/.dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=.bounds_cache $(BIN)/python -m pytest -q

accuracy: .venv/.dev
	$(BIN)/python benchmarks/accuracy.py $(DATA)

speed: .venv/.bench
	$(BIN)/python benchmarks/speed.py $(DATA)

node_modules: package.json
	npm install --silent --no-package-lock --no-audit --no-fund
	touch $@

# Each stamp file records that one extra is installed.
.venv/.%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
