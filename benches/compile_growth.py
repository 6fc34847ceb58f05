#!/usr/bin/env python3
"""Show how the time to compile grows: for each shape of program, time one size and ten times that size."""

import argparse
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

REPEATS = 3
TYPES = "!t = tensor<32x32xf32>\n!row = tensor<1x32xf32>\n"
CONSTANTS = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n"


def function(body: str, result: str, head: str = "@main") -> str:
    return f"func.func {head}(%x0: !t, %n: index) -> !t {{\n{CONSTANTS}{body}return {result} : !t\n}}\n"


def repeated(step: str) -> Callable[[int], str]:
    """Programs that repeat `step`, which makes `%x{new}` of `%x{old}`."""

    def program(count: int) -> str:
        steps = (step.format(old=old, new=old + 1, row=old % 32, next=(old + 5) % 32) for old in range(count))
        return function("\n".join(steps) + "\n", f"%x{count}")

    return program


def call(callee: int, old: int) -> str:
    return f"%x{old + 1} = func.call @f{callee}(%x{old}, %n) : (!t, index) -> !t\n"


def functions(count: int) -> str:
    def own(number: int) -> str:
        body = f"%k = arith.constant dense<{number}.25> : !t\n%y = arith.subf %k, %x0 : !t\n"
        return function(body, "%y", f"private @f{number}")

    calls = "".join(call(number, number) for number in range(count))
    return "".join(map(own, range(count))) + function(calls, f"%x{count}")


def call_tree(depth: int) -> str:
    leaf = function("%y = math.absf %x0 : !t\n%z = arith.subf %x0, %y : !t\n", "%z", "private @f0")
    levels = (function(call(below, 0) + call(below, 1), "%x2", f"private @f{below + 1}") for below in range(depth))
    return leaf + "".join(levels) + function(call(depth, 0), "%x1")


def nest(depth: int) -> str:
    body = f"%y{depth} = arith.mulf %x{depth}, %x0 : !t\n"
    for level in reversed(range(depth)):
        loop = f"scf.for %i{level} = %c0 to %n step %c1 iter_args(%x{level + 1} = %x{level}) -> !t"
        body = f"%y{level} = {loop} {{\n{body}scf.yield %y{level + 1} : !t\n}}\n"
    return function(body, "%y0")


def concatenation(count: int) -> str:
    parts = "".join(
        f"%k{i} = arith.constant dense<{i}.5> : !t\n%p{i} = arith.addf %x, %k{i} : !t\n" for i in range(count)
    )
    names, types = ", ".join(f"%p{i}" for i in range(count)), ", ".join(["!t"] * count)
    whole = f"tensor<{32 * count}x32xf32>"
    end = f"%y = tensor.concat dim(0) {names} : ({types}) -> {whole}\nreturn %y : {whole}"
    return f"func.func @main(%x: !t) -> {whole} {{\n{parts}{end}\n}}\n"


ELEMENTWISE = """%s{new} = arith.mulf %x{old}, %x{old} : !t
%x{new} = arith.subf %s{new}, %x0 : !t"""
PRODUCTS = "%x{new} = linalg.matmul ins(%x{old}, %x0 : !t, !t) outs(%x{old} : !t) -> !t"
RECURRENCE = """%h{new} = tensor.extract_slice %x{old}[{row}, 0] [1, 32] [1, 1] : !t to !row
%p{new} = linalg.matmul ins(%h{new}, %x0 : !row, !t) outs(%h{new} : !row) -> !row
%a{new} = math.tanh %p{new} : !row
%x{new} = tensor.insert_slice %a{new} into %x{old}[{next}, 0] [1, 32] [1, 1] : !row into !t"""
BRANCHES = """%k{new} = arith.constant {new} : index
%p{new} = arith.cmpi ult, %k{new}, %n : index
%x{new} = scf.if %p{new} -> !t {{
%y = arith.mulf %x{old}, %x0 : !t
scf.yield %y : !t }} else {{ scf.yield %x{old} : !t }}"""

# Each shape, with the smaller of its sizes.
Shapes = dict[str, tuple[Callable[[int], str], int]]
SHAPES: Shapes = {
    "elementwise": (repeated(ELEMENTWISE), 100),
    "products": (repeated(PRODUCTS), 100),
    "recurrence": (repeated(RECURRENCE), 50),
    "branches": (repeated(BRANCHES), 100),
    "concatenation": (concatenation, 50),
    "functions": (functions, 100),
    "call_tree": (call_tree, 10),
    "nest": (nest, 10),
}


def seconds(command: list[str], program: str) -> float:
    """The least processor time that `command` takes, which other work on the machine hardly changes."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "program.mlir")
        source.write_text(TYPES + program)
        times = []
        for _ in range(REPEATS):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            subprocess.run([*command, source, "-o", source.with_suffix(".o")], check=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
        return min(times)


def report(description: str | None, shapes: Shapes, words: list[str]) -> None:
    """Prints the table for the command line that has `words` before its file."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--opsmith", default="target/release/opsmith", help="the command to time")
    parser.add_argument("shapes", nargs="*", default=list(shapes), help=f"some of {', '.join(shapes)}")
    arguments = parser.parse_args()
    print("| shape | size | s | ten times the size, s | growth |\n|---|--:|--:|--:|--:|")
    for name in arguments.shapes:
        program, size = shapes[name]
        small, large = (seconds([arguments.opsmith, *words], program(count)) for count in (size, 10 * size))
        print(f"| `{name}` | {size} | {small:.2f} | {large:.2f} | {large / small:.1f}x |", flush=True)


if __name__ == "__main__":
    report(__doc__, SHAPES, ["compile"])
