#!/usr/bin/env python3
"""Write a crate with 100 ops and 100 rules, and time `cargo check` after an edit to it."""

import shutil
import statistics
import subprocess
import time
from pathlib import Path

COUNT = 100
ROUNDS = 5
ROOT = Path(__file__).resolve().parent.parent
CRATE = ROOT / "target" / "check_speed"
MANIFEST = """\
[workspace]

[package]
name = "check-speed"
edition = "2024"

[dependencies]
opsmith = { path = "../.." }
"""
FORMULAS = [
    "y[[m, n]] = (x[[m, n]] + w[[m, n]]).max(NUMBER);",
    "y[[m, n]] = sum(|k| x[[m, k]] * w[[k, n]]) * NUMBER;",
    "top[[m]] = max(|n| x[[m, n]]); y[[m, n]] = (w[[m, n]] - top[[m]]).exp() / NUMBER;",
    "y[[m, n]] = if x[[m, n]] < NUMBER { w[[n, m]] } else { x[[m, n]].tanh() };",
]
RULES = [
    "many::THIS(inner @ many::NEXT(a, b), _) if inner.has_one_use() => many::NEXT(a, b),",
    "arith::addf(many::THIS(a, b), arith::constant(NUMBER)) => many::NEXT(a, arith::negf(b)),",
    "many::THIS(a, a) | many::THIS(arith::negf(a), _) => math::exp(a),",
    "arith::mulf(arith::addf(a, arith::constant(NUMBER)), b) => math::fma(a, b, b),",
]


def fill(templates: list[str], position: int, edit: int) -> str:
    number = position + 0.5 + (COUNT * edit if position == 0 else 0)
    text = templates[position % len(templates)].replace("NUMBER", str(number))
    return text.replace("THIS", f"op{position}").replace("NEXT", f"op{(position + 1) % COUNT}")


def source(edit: int) -> str:
    """Each `edit` gives the first op another constant."""
    op = "#[op]\nfn THIS<T: Float>(x: Tensor<T, N, N>, w: Tensor<T, N, N>, y: Out<T, N, N>) { BODY }"
    ops = [op.replace("BODY", formula) for formula in FORMULAS]
    lines = [
        "use opsmith::dialects::{arith, math};\nuse opsmith::prelude::*;\n#[dialect]\npub mod many {",
        *(fill(ops, position, edit) for position in range(COUNT)),
        "}\n#[rewrite]\npub fn rules(op: Op) -> Value {\nmatch op {",
        *(fill(RULES, position, edit) for position in range(COUNT)),
        "}\n}\n",
    ]
    return "\n".join(lines)


def check(edit: int) -> float:
    (CRATE / "src" / "lib.rs").write_text(source(edit))
    start = time.perf_counter()
    subprocess.run(["cargo", "check", "--quiet"], cwd=CRATE, check=True)
    return time.perf_counter() - start


def main() -> None:
    (CRATE / "src").mkdir(parents=True, exist_ok=True)
    (CRATE / "Cargo.toml").write_text(MANIFEST)
    shutil.copy(ROOT / "Cargo.lock", CRATE)
    # The first check also builds the dependencies.
    _, *seconds = [check(edit) for edit in range(ROUNDS + 1)]
    print(f"cargo check after an edit: {statistics.median(seconds):.2f} s, the median of {ROUNDS}")


if __name__ == "__main__":
    main()
