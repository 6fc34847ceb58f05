# Each target first installs what it lacks. See docs/installation.md.

LINTERS := target/python/linters
HALIDE := target/python/halide
OPDSL := target/python/opdsl
# A Python that has iree-base-compiler, for its OpDSL. Name your own to skip the download.
ifndef PEER_PYTHON
export PEER_PYTHON := $(CURDIR)/$(OPDSL)/bin/python
PEER := $(OPDSL)/installed
endif

EXPORTERS := target/python/exporters
# A Python that has what tests/conformance/requirements.txt lists. Name your own to skip the download.
ifndef CONFORMANCE_PYTHON
CONFORMANCE_PYTHON := $(EXPORTERS)/bin/python
EXPORTING := $(EXPORTERS)/installed
endif
# Where the exported suites are kept, and which of them to take. The default is all.
CONFORMANCE_CACHE ?= target/conformance
SUITES ?=
CONFORMANCE = "$(CONFORMANCE_CACHE)" $(addprefix --only=,$(SUITES))

INTEGRATION := cargo test --locked --workspace --test integration
# Debian 12's valgrind cannot read the debug information in MLIR's libraries.
STRIPPED := profile.test.package.opsmith.strip = "debuginfo"
VALGRIND := target."cfg(unix)".runner = "valgrind --quiet --error-exitcode=1 --leak-check=full \
	--show-leak-kinds=definite --errors-for-leak-kinds=definite"
# The tests that valgrind watches: of the handles, the driver, the outliner and the JIT.
WATCHED ?= bad_input::crashes compilers::blocks compilers::interfaces compilers::regions emission::melior rules::driver rules::right_sides passes::outlining running::calls running::failures running::long

.PHONY: demo runtime test test-memory test-shipped test-outside conformance lint lint-python bench-formulas bench-images bench-spellings bench-emit bench-rewrite bench-check bench-growth setup setup-test setup-memory
.NOTPARALLEL:

demo: setup
	cargo run --locked --release --example demo

# The runtime of object files is checked in as bitcode. A test says when to make it again.
runtime: setup
	scripts/runtime.sh

test: lint lint-python $(PEER)
	cargo test --locked --workspace
	for example in examples/*.rs; do \
		cargo run --locked --quiet --example "$$(basename "$$example" .rs)" </dev/null >/dev/null || exit; \
	done

# The ignored tests measure the whole process, so they run one at a time.
test-memory: setup-memory
	$(INTEGRATION) -- --ignored --test-threads=1 memory::
	$(INTEGRATION) --config '$(STRIPPED)' --config '$(VALGRIND)' -- $(WATCHED)

# These two crates are outside the workspace. They share one build of opsmith, which their build script needs.
test-shipped: export CARGO_TARGET_DIR := $(abspath $(or $(CARGO_TARGET_DIR),target))/shipped
test-shipped: setup-test
	cd examples/shipped && cargo fmt --check && cargo run --locked --release
	cd examples/shipped && cargo clippy --locked --release --all-targets -- --deny warnings
	cd candle && cargo fmt --check && cargo test --locked --release && cargo run --locked --release --example train
	cd candle && cargo clippy --locked --release --all-targets -- --deny warnings

test-outside:
	@scripts/setup.sh --all
	scripts/outside.sh

conformance: setup $(EXPORTING)
	"$(CONFORMANCE_PYTHON)" tests/conformance/export.py $(CONFORMANCE)
	cargo build --locked --release --bin opsmith
	"$(CONFORMANCE_PYTHON)" tests/conformance/check.py $(CONFORMANCE) --opsmith "$(or $(CARGO_TARGET_DIR),target)/release/opsmith"

lint: setup-test
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings
	cargo clippy --locked --workspace --all-targets --no-default-features -- --deny warnings
	RUSTDOCFLAGS="--deny warnings" cargo doc --locked --workspace --no-deps

lint-python: $(LINTERS)/installed
	$(LINTERS)/bin/ruff check --config benches/pyproject.toml benches tests/conformance tests/pytorch
	$(LINTERS)/bin/ruff format --check --config benches/pyproject.toml benches tests/conformance tests/pytorch
	$(LINTERS)/bin/mypy --config-file benches/pyproject.toml benches tests/conformance

bench-formulas: setup
	RUSTFLAGS="-C target-cpu=native" cargo bench --target-dir target/native --bench formulas

bench-images: setup $(HALIDE)/installed
	$(HALIDE)/bin/python benches/image_ratios.py

bench-spellings: setup
	cargo bench --locked --bench spellings

bench-emit: setup $(PEER)
	"$(PEER_PYTHON)" benches/emit_ratio.py

bench-rewrite: setup-test
	python3 benches/rewrite_ratio.py

bench-growth: setup
	cargo build --locked --release
	python3 benches/compile_growth.py
	python3 benches/gradient_growth.py

bench-check: setup-test
	python3 benches/check_speed.py

setup:
	@scripts/setup.sh

setup-test:
	@scripts/setup.sh --test

setup-memory:
	@scripts/setup.sh --memory

$(LINTERS)/installed: scripts/lint-requirements.txt | setup-test
	@echo "setup: installing ruff and mypy in $(@D)"
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(OPDSL)/installed: benches/requirements.txt | setup-test
	@echo "setup: installing MLIR's Python bindings in $(@D)"
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --constraint $< iree-base-compiler
	touch $@

$(HALIDE)/installed: benches/requirements.txt | setup-test
	@echo "setup: installing Halide in $(@D)"
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --constraint $< halide numpy
	touch $@

$(EXPORTERS)/installed: tests/conformance/requirements.txt benches/requirements.txt | setup-test
	@echo "setup: installing PyTorch, ONNX, torch-mlir and IREE in $(@D), which takes several GB"
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
