# Each target first installs what it lacks. See docs/installation.md.

LINTERS := target/python/linters
OPDSL := target/python/opdsl
# A Python that has MLIR's OpDSL. Name your own to skip the download.
PEER_PYTHON ?= $(OPDSL)/bin/python

.PHONY: demo test lint lint-python bench-emit bench-rewrite bench-check setup setup-test
.NOTPARALLEL:

demo: setup
	cargo run --locked --release --example demo

test: lint lint-python
	cargo test --locked --workspace
	for example in examples/*.rs; do \
		cargo run --locked --quiet --example "$$(basename "$$example" .rs)" </dev/null >/dev/null || exit; \
	done

lint: setup-test
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings
	cargo clippy --locked --workspace --all-targets --no-default-features -- --deny warnings
	RUSTDOCFLAGS="--deny warnings" cargo doc --locked --workspace --no-deps

lint-python: $(LINTERS)/installed
	$(LINTERS)/bin/ruff check --config benches/pyproject.toml benches tests/pytorch
	$(LINTERS)/bin/ruff format --check --config benches/pyproject.toml benches tests/pytorch
	$(LINTERS)/bin/mypy --config-file benches/pyproject.toml benches

bench-emit: setup $(if $(filter $(OPDSL)/%,$(PEER_PYTHON)),$(OPDSL)/installed)
	$(PEER_PYTHON) benches/emit_ratio.py

bench-rewrite: setup-test
	python3 benches/rewrite_ratio.py

bench-check: setup-test
	python3 benches/check_speed.py

setup:
	@scripts/setup.sh

setup-test:
	@scripts/setup.sh --test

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
