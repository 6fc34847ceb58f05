#!/usr/bin/env python3
"""Time the pipelines of benches/images in opsmith, Rust loops and Halide, on one thread and on all.

Halide gets the same inputs, knows their sizes, and is scheduled by Adams2019. Its results must be opsmith's.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import halide as hl
import numpy as np
from halide_pipelines import WORKLOADS, Workload

ROOT = Path(__file__).resolve().parent.parent
BENCH = ["cargo", "bench", "--locked", "--quiet", "--target-dir", "target/native", "--bench", "images", "--"]
SECONDS = 0.3


def fix_layout(buffer: Any, shape: tuple[int, ...]) -> None:
    step = 1
    for axis, size in enumerate(reversed(shape)):
        buffer.dim(axis).set_bounds(0, size).set_stride(step).set_estimate(0, size)
        step *= size


def time_halide(workload: Workload, x: Any, expected: Any, threads: int) -> float:
    """The least time of a call, in microseconds."""
    image = hl.ImageParam(hl.Buffer(x).type(), x.ndim)
    result = workload.define(image)
    fix_layout(image, workload.shape)
    fix_layout(result.output_buffer(), workload.result_shape)
    result.set_estimates([(0, size) for size in reversed(workload.result_shape)])
    pipeline, target = hl.Pipeline(result), hl.get_host_target()
    pipeline.apply_autoscheduler(target, hl.AutoschedulerParams("Adams2019", {"parallelism": str(threads)}))
    call = pipeline.compile_to_callable([image], target)
    y = np.zeros(workload.result_shape, np.float32 if result.type().is_float() else np.uint8)
    buffers, times = (hl.Buffer(x), hl.Buffer(y)), []
    deadline = time.perf_counter() + SECONDS
    while (start := time.perf_counter()) < deadline:
        call(*buffers)
        times.append(time.perf_counter() - start)
    # Halide fuses multiply-adds, which shows where large terms cancel.
    np.testing.assert_allclose(y, expected, rtol=0, atol=1e-6 * np.abs(expected).max())
    return min(times) * 1e6


def halide_alone(name: str, folder: Path, threads: int) -> float:
    """Halide fixes its number of threads when it first runs, so each timing has a process of its own."""
    command = [sys.executable, __file__, name, "--halide", str(folder)]
    return float(subprocess.check_output(command, env={**os.environ, "HL_NUM_THREADS": str(threads)}))


def print_halide(name: str, folder: Path) -> None:
    hl.load_plugin(str(next(Path(hl.install_dir()).glob("lib*/*autoschedule_adams2019.*"))))
    workload = WORKLOADS[name]
    x = np.fromfile(folder / f"{name}.input", np.float32).astype(workload.element).reshape(workload.shape)
    expected = np.fromfile(folder / f"{name}.result", np.float32).reshape(workload.result_shape)
    print(time_halide(workload, x, expected, int(os.environ["HL_NUM_THREADS"])))


def print_ratios(command: list[str], folder: Path) -> None:
    environment = {**os.environ, "IMAGES_FOLDER": str(folder), "RUSTFLAGS": "-C target-cpu=native"}
    rows = subprocess.check_output(command, cwd=ROOT, env=environment, text=True).splitlines()[1:]
    counts = [1, int(os.environ.get("RAYON_NUM_THREADS", os.cpu_count() or 1))]
    ratios: list[list[float]] = [[], []]
    print(f"{'ms':14}" + "".join(f"{f'{count}: Halide':>12}{'loops':>9}{'opsmith':>9}{'ratio':>9}" for count in counts))
    for name, *times in map(str.split, rows):
        line = f"{name:14}"
        for column, threads in enumerate(counts):
            halide, loops, ours = halide_alone(name, folder, threads), float(times[column]), float(times[2 + column])
            ratios[column].append(min(halide, loops) / ours)
            line += f"{halide / 1e3:12.2f}{loops / 1e3:9.2f}{ours / 1e3:9.2f}{ratios[column][-1]:9.2f}"
        print(line, flush=True)
    print(f"{'geometric mean':14}" + "".join(f"{statistics.geometric_mean(column):39.2f}" for column in ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(WORKLOADS)}")
    parser.add_argument("--bench", help="a build of benches/images, in place of the one that cargo would make")
    parser.add_argument("--halide", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.halide:
        print_halide(arguments.names[0], arguments.halide)
        return
    with tempfile.TemporaryDirectory() as folder:
        print_ratios(([arguments.bench] if arguments.bench else BENCH) + arguments.names, Path(folder))


main()
