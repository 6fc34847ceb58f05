#!/usr/bin/env bash
# Finds MLIR 22, installs what is missing, and tells cargo where MLIR is.
#
#   scripts/setup.sh            what a build needs
#   scripts/setup.sh --test     and what `make test` needs
#   scripts/setup.sh --memory   and valgrind
#   scripts/setup.sh --all      and the compilers and emulators without which some tests are skipped
set -euo pipefail
cd "$(dirname "$0")/.."

readonly debian_prefix=/usr/lib/llvm-22
readonly local_config=.cargo/local.toml
missing=()

say() { echo "setup: $*" >&2; }
fail() { say "$*"; exit 1; }
has() { command -v "$1" >/dev/null; }
matches() { compgen -G "$1" >/dev/null; }

holds_mlir() {
    [[ $("$1/bin/llvm-config" --version 2>/dev/null) == 22.* && -f $1/include/mlir-c/IR.h ]] &&
        { [[ -f $1/lib/libMLIRCAPIIR.a ]] || matches "$1/lib/libMLIR-C.*"; }
}

candidates() {
    if has llvm-config; then llvm-config --prefix; fi
    echo "$debian_prefix"
    if has brew; then printf '%s\n' "$(brew --prefix)"/opt/{llvm@22,llvm}; fi
    if [[ -n ${CONDA_PREFIX:-} ]]; then echo "$CONDA_PREFIX"; fi
    # What an earlier run found, such as a conda environment that is no longer active.
    if [[ -f $local_config ]]; then sed -n 's/^MLIR_SYS_220_PREFIX = "\(.*\)"$/\1/p' "$local_config"; fi
}

# Prints where MLIR 22 is, or else where apt will put it.
find_prefix() {
    local candidate=${MLIR_SYS_220_PREFIX:-}
    if [[ -n $candidate ]]; then
        # The variable overrides cargo's configuration, so no other MLIR would be used.
        [[ $candidate == /* ]] || fail "MLIR_SYS_220_PREFIX must be an absolute path, not $candidate"
        [[ ${candidate%/} == "$debian_prefix" ]] || holds_mlir "$candidate" ||
            fail "MLIR_SYS_220_PREFIX is $candidate, which holds no MLIR 22; correct it or unset it"
        echo "${candidate%/}"
        return
    fi
    while read -r candidate; do
        if holds_mlir "$candidate"; then
            echo "$candidate"
            return
        fi
    done <<<"$(candidates)"
    echo "$debian_prefix"
}

# need PACKAGE COMMAND...: PACKAGE is missing unless COMMAND succeeds.
need() {
    "${@:2}" >/dev/null 2>&1 || missing+=("$1")
}

# need_cross_compiler ARCHITECTURE DEBIAN_ARCHITECTURE
need_cross_compiler() {
    need "gcc-$1-linux-gnu" has "$1-linux-gnu-gcc"
    need "libc6-dev-$2-cross" test -f "/usr/$1-linux-gnu/lib/libm.a"
}

links() {
    echo 'int main() {}' | "${CXX:-c++}" -x c++ - -L "$prefix/lib" "-l$1" -o /dev/null
}

has_libclang() {
    [[ -n ${LIBCLANG_PATH:-} ]] || matches "$prefix/lib/libclang.*" || matches "$debian_prefix/lib/libclang.*"
}

install_missing() {
    ((${#missing[@]})) || return 0
    has apt-get || fail "there is no apt here; install what these Debian packages hold: ${missing[*]} (see docs/installation.md)"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
    if ((EUID != 0)); then
        has sudo || fail "there is no sudo here; as root, run: apt-get install ${missing[*]}"
        say "apt needs sudo"
        apt=(sudo "${apt[@]}")
    fi
    say "installing with apt: ${missing[*]}"
    # One broken source fails the update, yet the others may have all that is needed.
    "${apt[@]}" update -qq || say "apt-get update failed; trying the lists that are there"
    "${apt[@]}" install -qq --yes --no-install-recommends "${missing[@]}" ||
        fail "apt could not install ${missing[*]}; docs/installation.md has other sources of MLIR 22"
}

install_component() {
    cargo "$2" --version >/dev/null 2>&1 && return
    has rustup || fail "$1 is missing; install it from where your Rust came"
    say "installing with rustup: $1"
    rustup component add "$1"
}

configure_cargo() {
    if [[ $prefix == "$debian_prefix" ]]; then
        rm -f "$local_config"
        return
    fi
    say "using the MLIR 22 in $prefix, as written to $local_config"
    local flags="[\"-C\", \"link-arg=-Wl,-rpath,$prefix/lib\"]"
    {
        echo "# Written by scripts/setup.sh."
        echo "[env]"
        echo "MLIR_SYS_220_PREFIX = \"$prefix\""
        echo "TABLEGEN_220_PREFIX = \"$prefix\""
        if matches "$prefix/lib/libclang.*"; then echo "LIBCLANG_PATH = \"$prefix/lib\""; fi
        echo
        echo "# This MLIR needs the C++ runtime and the other shared libraries that lie beside it."
        echo "[build]"
        echo "rustflags = $flags"
        echo "rustdocflags = $flags"
    } >"$local_config"
}

case "$*" in
"") testing=false ;;
--test | --memory | --all) testing=true ;;
*) say "usage: scripts/setup.sh [--test | --memory | --all]"; exit 2 ;;
esac
has cargo || fail "cargo is not on PATH; install Rust 1.95 or later"
prefix=$(find_prefix)

need make has make
need g++ has "${CXX:-c++}"
need libclang-22-dev has_libclang
need zlib1g-dev links z
need libzstd-dev links zstd
if [[ $prefix == "$debian_prefix" ]]; then
    need libmlir-22-dev test -f "$prefix/lib/libMLIRCAPIIR.a"
    need llvm-22-dev test -f "$prefix/lib/libLLVMSupport.a"
    need libpolly-22-dev test -f "$prefix/lib/libPolly.a"
    if $testing; then need mlir-22-tools test -x "$prefix/bin/mlir-opt"; fi
elif [[ $("$prefix/bin/llvm-config" --link-static --system-libs 2>/dev/null) == *-lxml2* ]]; then
    need libxml2-dev links xml2
fi
if $testing; then need python3-venv python3 -c 'import ensurepip, venv'; fi
if $testing; then need z3 has "${OPSMITH_Z3:-z3}"; fi
if [[ $* == --memory || $* == --all ]]; then need valgrind has valgrind; fi
if [[ $* == --all ]]; then
    need qemu-user has qemu-riscv64
    need musl-dev has "$(uname -m)-linux-musl-gcc"
    need_cross_compiler aarch64 arm64
    need_cross_compiler riscv64 riscv64
fi
install_missing
if $testing; then
    install_component rustfmt fmt
    install_component clippy clippy
fi
configure_cargo
