#!/usr/bin/env bash
# Uses opsmith as others do: from crates outside the checkout, with only what the manual says.
# It checks the last commit.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly checkout=$PWD
config=$checkout/.cargo/local.toml
[[ -f $config ]] || config=$checkout/.cargo/debian.toml
revision=$(git rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# One folder and no debug information, so that MLIR's bindings are built once and the binaries stay small.
export CARGO_TARGET_DIR=$checkout/target/outside CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0

say() { echo "outside: $*" >&2; }

# new_crate NAME DEPENDENCIES: makes a crate and enters it. Its main.rs is standard input.
new_crate() {
    mkdir -p "$work/$1/src" "$work/$1/.cargo"
    cd "$work/$1"
    cat >src/main.rs
    cp "$config" .cargo/config.toml
    printf '[package]\nname = "%s"\nedition = "2024"\n\n[dependencies]\n%s\n' "$1" "$2" >Cargo.toml
}

# The blocks of code in the language $2 on the manual's page $1.
blocks() {
    awk -v fence="\`\`\`$2" '/^```/ { inside = $0 == fence; next } inside' "$source/docs/$1.md"
}

# Has the example tool lower an op of its dialect, and run it.
check_example() {
    new_crate demo-opt "$1" <"$source/examples/demo_opt.rs"
    cargo run --quiet -- "$source/tests/outside/relu.mlir" --fuse-relu --lower-to-linalg --check-values -o "$work/lowered.mlir"
    diff <(cargo run --quiet -- run "$source/tests/outside/relu.mlir") - <<<"[0, 2.5]"
}

readonly source=$work/source
git clone --quiet "$checkout" "$source"
git -C "$source" checkout --quiet "$revision"
# `cargo install` would take what it built of another commit for this one's.
(cd "$source" && cargo clean --quiet --workspace)
readonly from_git="opsmith = { git = \"file://$checkout\", rev = \"$revision\" }"

say "a git dependency"
check_example "$from_git"

say "the tutorial"
blocks tutorial rust,test_harness | new_crate scale-opt "$from_git"
cd "$work/scale-opt"
blocks tutorial mlir >model.mlir
cargo test --quiet
cargo build --quiet
while read -r command; do
    echo "\$ $command"
    bash -c "$command" </dev/null 2>&1 || true
done < <(blocks tutorial console | sed -n 's/^\$ //p') >session
diff <(blocks tutorial console) session

say "an object from a build script"
new_crate shipped $'[build-dependencies]\n'"$from_git" <"$source/tests/outside/shipped.rs"
blocks compiling rust,no_run >build.rs
cargo run --quiet

say "cargo install"
cd "$work"
cargo --config "$config" install --quiet --debug --root "$work" --git "file://$checkout" --rev "$revision" opsmith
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
new_crate strict "smith = { package = \"opsmith\", version = \"*\" }"$'\n'"$patches" <"$source/tests/outside/strict.rs"
cargo clippy --quiet -- --deny warnings --deny clippy::pedantic
cargo run --quiet

say "all is well"
