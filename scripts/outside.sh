#!/usr/bin/env bash
# Uses opsmith as others do: from crates outside the checkout, with only what the manual says.
# It checks the last commit. The tests of the manual leave to it each block that it names.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly checkout=$PWD
readonly local_config=$checkout/.cargo/local.toml
revision=$(git rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# One folder and no debug information, so that MLIR's bindings are built once and the binaries stay small.
export CARGO_TARGET_DIR=$checkout/target/outside CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
# Nothing here is timed.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0

say() { echo "outside: $*" >&2; }

# block PAGE LANGUAGE N: prints the Nth block of code in that language, which must exist.
block() {
    awk -v fence="\`\`\`$2" -v wanted="$3" '
        /^```/ { inside = $0 == fence && ++count == wanted; next }
        inside
        END { exit count < wanted }' "$source/$1"
}

# Reads all of them first, so that none takes the next for its input.
run_commands() { bash -ec "$(cat)"; }

# The manual has Debian's paths, and says to do this for another MLIR.
use_local_mlir() {
    if [[ -f $local_config ]]; then cp "$local_config" "$1"; fi
}

# new_crate NAME DEPENDENCIES: makes a crate and enters it. Its main.rs is standard input.
new_crate() {
    mkdir -p "$work/$1/src" "$work/$1/.cargo"
    cd "$work/$1"
    cat >src/main.rs
    block docs/installation.md toml 2 >.cargo/config.toml
    use_local_mlir .cargo/config.toml
    printf '[package]\nname = "%s"\nedition = "2024"\n\n%s\n' "$1" "$2" >Cargo.toml
}

# Has the example tool lower an op of its dialect, and run it.
check_example() {
    new_crate demo-opt $'[dependencies]\n'"$1" <"$source/examples/demo_opt.rs"
    cargo run --quiet -- "$source/tests/outside/relu.mlir" --fuse-relu --lower-to-linalg --check-values -o "$work/lowered.mlir"
    diff <(cargo run --quiet -- run "$source/tests/outside/relu.mlir") - <<<"[0, 2.5]"
}

readonly source=$work/opsmith
git clone --quiet "$checkout" "$source"
git -C "$source" checkout --quiet "$revision"
# `cargo install` would take what it built of another commit for this one's.
cd "$source"
use_local_mlir .cargo/local.toml
cargo clean --quiet --workspace
readonly from_git="opsmith = { git = \"file://$checkout\", rev = \"$revision\" }"

say "the commands that install"
block docs/installation.md sh 1 | run_commands >/dev/null
"$CARGO_TARGET_DIR/release/opsmith" --version >/dev/null
rm -rf "$CARGO_TARGET_DIR/release"
# Its `make demo` has just run, and its `make test` is what CI runs.
block README.md sh 1 | MAKEFLAGS=--dry-run run_commands >/dev/null

say "a git dependency"
check_example "$from_git"

say "a path dependency"
new_crate beside "$(block docs/installation.md toml 1)" < <(block README.md rust 1)
cargo run --quiet

say "the tutorial"
cd "$work"
block docs/tutorial.md sh 1 | CARGO_TERM_QUIET=true run_commands
cd scale-opt
use_local_mlir .cargo/config.toml
block docs/tutorial.md rust 1 >src/main.rs
cargo run --quiet >/dev/null
block docs/tutorial.md rust,test_harness 1 >src/main.rs
block docs/tutorial.md mlir 1 >model.mlir
block docs/tutorial.md console 1 >shown
cargo test --quiet
cargo build --quiet
while read -r command; do
    echo "\$ $command"
    bash -c "$command" </dev/null 2>&1 || true
done < <(sed -n 's/^\$ //p' shown) >session
diff shown session

say "an object from a build script"
new_crate shipped $'[build-dependencies]\n'"$from_git" <"$source/tests/outside/shipped.rs"
block docs/compiling.md rust,no_run 1 >build.rs
cargo run --quiet

say "a published library, with no MLIR and on an old CPU"
cp -r "$source/examples/shipped" "$work/published"
new_crate publisher $'[dependencies]\n'"$from_git" <"$source/tests/outside/publisher.rs"
cargo run --quiet -- "$(rustc --print host-tuple)"
cd "$work/published"
runtime=${from_git/opsmith/opsmith-runtime}
printf '[package]\nname = "shipped"\nedition = "2024"\n[dependencies]\n%s\n[build-dependencies]\n%s\n' "$runtime" "$runtime" >Cargo.toml
echo 'fn main() -> opsmith_runtime::Result<()> { opsmith_runtime::link("kernels") }' >build.rs
rm -r Cargo.lock benches
MLIR_SYS_220_PREFIX=/nowhere TABLEGEN_220_PREFIX=/nowhere cargo run --quiet >shown
grep --quiet 0.849 shown
if [[ $(uname -m) == x86_64 ]]; then qemu-x86_64 -cpu qemu64 "$CARGO_TARGET_DIR/debug/shipped" | diff shown -; fi

say "cargo install"
cd "$work"
cargo --config demo-opt/.cargo/config.toml install --quiet --debug --root "$work" --git "file://$checkout" --rev "$revision" opsmith
diff <(bin/opsmith run lowered.mlir) - <<<"[0, 2.5]"

say "the archives of cargo package"
rm -rf "$CARGO_TARGET_DIR/package"
(cd "$source" && cargo package --quiet --workspace --no-verify)
patches="[patch.crates-io]"
for archive in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar --extract --gzip --touch --file "$archive" --directory "$work"
    folder=$(basename "$archive" .crate)
    test -s "$work/$folder/LICENSE"
    patches+=$'\n'"${folder%-*} = { path = \"../$folder\" }"
done
check_example "opsmith = \"*\""$'\n'"$patches"

say "a renamed dependency, with strict lints and shadowed names"
new_crate strict $'[dependencies]\n'"smith = { package = \"opsmith\", version = \"*\" }"$'\n'"$patches" <"$source/tests/outside/strict.rs"
cargo clippy --quiet -- --deny warnings --deny clippy::pedantic
cargo run --quiet

say "all is well"
