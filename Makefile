PYTHON ?= python3
BIN := .venv/bin
NEWEST := .venv/newest
ARM := .venv/arm
DATA ?= ../shared/data

.PHONY: demo docs test test-newest lint test-bounds test-arm test-systems accuracy speed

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

# The kernels' tests with Python for Arm, under QEMU. Needs micromamba, and Debian's qemu-user and
# libc6-arm64-cross.
test-arm: .venv/.dev
	test -d $(ARM) || micromamba create --quiet --yes --prefix $(abspath $(ARM)) \
		--platform linux-aarch64 --override-channels --channel conda-forge python=3.12 libstdcxx
	$(BIN)/python -m pip install --quiet --upgrade --target $(ARM)/packages --python-version 3.12 \
		--only-binary :all: $(foreach each,2014 _2_27 _2_28,--platform manylinux$(each)_aarch64) \
		. pytest hypothesis opencv-python-headless scikit-image
	PYTHONPATH=$(ARM)/packages qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu \
		$(ARM)/bin/python -m pytest -q tests/learn/test_network.py tests/features/test_fhog.py \
		tests/features/test_resample.py tests/detection/test_kernels.py \
		tests/storage/test_model_file.py::test_a_released_file_still_gives_its_detections

# The exports for Windows and macOS link, and the one for x86-64 Windows runs. Needs Wine.
test-systems: .venv/.dev
	HOGDET_OTHER_SYSTEMS=1 $(BIN)/python -m pytest -q tests/export -k other_systems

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
