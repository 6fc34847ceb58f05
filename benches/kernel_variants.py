#!/usr/bin/env python3
"""Compare `opsmith run` with itself under dynamic sizes and with AVX2 alone, and its compile time with IREE's."""

import argparse
import runpy
import tempfile
import time
from pathlib import Path

import torch
from exports import Array, Function, Inputs, compile_iree, export, is_right, random, run_opsmith

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help="workloads to run (default: all)")
parser.add_argument("--workloads", default=Path(__file__).with_name("workloads.py"))
parser.add_argument("--opsmith", required=True, help="path of the opsmith binary")
args = parser.parse_args()


def times(folder: Path, expected: Array, *flags: str) -> dict[str, float]:
    result, found = run_opsmith(args.opsmith, folder, "--threads=1", *flags)
    if not is_right(result, expected):
        raise RuntimeError(f"{folder.name} is wrong")
    return found


def export_dynamic(function: Function, inputs: Inputs, folder: Path) -> None:
    """All sizes are dynamic, or else the numbers of rows, where torch-mlir cannot take the root of a head size."""
    any_size = torch.export.Dim.AUTO
    try:
        export(function, inputs, folder, [dict.fromkeys(range(x.dim()), any_size) for x in inputs])
    except NotImplementedError:
        rows = [{x.dim() - 2: any_size} if x.shape == inputs[0].shape else None for x in inputs]
        export(function, inputs, folder, rows)


def iree_ms(folder: Path) -> float:
    from iree.compiler import CompilerToolError

    start = time.perf_counter()
    try:
        compile_iree(folder)
    except CompilerToolError:
        return float("nan")
    return 1e3 * (time.perf_counter() - start)


def main() -> None:
    workloads = runpy.run_path(str(args.workloads))["WORKLOADS"]
    torch.manual_seed(0)
    print(f"{'':20}" + "".join(f"{title:>16}" for title in ("dynamic/static", "AVX2/native", "compile ms", "IREE ms")))
    for name in args.names or workloads:
        _, function, shapes, _ = workloads[name]
        inputs = [random(*shape) for shape in shapes]
        with tempfile.TemporaryDirectory(suffix=name) as scratch:
            static, dynamic = Path(scratch) / "static", Path(scratch) / "dynamic"
            expected = export(function, inputs, static)
            export_dynamic(function, inputs, dynamic)
            plain = times(static, expected)
            variants = times(dynamic, expected), times(static, expected, "--cpu=avx2")
            ratios = "".join(f"{variant['min_ms'] / plain['min_ms']:>16.2f}" for variant in variants)
            print(f"{name:20}{ratios}{plain['compile_ms']:>16.0f}{iree_ms(static):>16.0f}", flush=True)


main()
