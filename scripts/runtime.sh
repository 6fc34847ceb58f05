#!/usr/bin/env bash
# Compiles the runtime of object files to runtime/src/standalone.bc, for all targets at once.
# With --stamp, only prints the checksum of the sources, which the bitcode holds as a symbol.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")/../runtime/src"

stamp=sources.$(cat standalone.rs portable.rs portable/*.rs ../../scripts/runtime.sh | cksum | tr ' ' .)
if [[ ${1:-} == --stamp ]]; then
    echo "$stamp"
    exit
fi

fail() {
    echo "runtime: $1" >&2
    exit 1
}

rustc -vV | grep -q '^LLVM version: 22\.' || fail "this needs a rustc with LLVM 22: set RUSTUP_TOOLCHAIN=1.95"

llvm=${MLIR_SYS_220_PREFIX:-/usr/lib/llvm-22}/bin

# Whatever names the machine that compiles it is taken out, and so is the unused handler of panics.
ir=$(rustc standalone.rs --edition 2024 --crate-type lib --emit llvm-ir -o - \
    -C opt-level=s -C panic=abort -C codegen-units=1 -C force-unwind-tables=yes \
    -C no-vectorize-loops -C no-vectorize-slp |
    sed -E -e '/^(target |!llvm\.(ident|module\.flags) )/d' \
        -e 's/ personality ptr @rust_eh_personality//' \
        -e '/^attributes /s/ ("(target-cpu|target-features|probe-stack|frame-pointer)"="[^"]*"|nonlazybind)//g' \
        -e '/^attributes /s/\{ \}/{ nounwind }/' |
    "$llvm/opt" -S --passes=internalize,globalopt,globaldce --internalize-public-api-list='opsmith_*')

# A panic, or any other function of `core` that is not inlined, would be missing from an object.
if grep -E '^declare .*@"?(_[RZ]|rust_|llvm\.(x86|aarch64|riscv)\.)' <<<"$ir"; then
    fail "an object cannot link the functions above"
fi

printf '%s\n@%s = external global i8\n' "$ir" "$stamp" | "$llvm/llvm-as" -o standalone.bc
