#!/usr/bin/env python3
"""Run emit.rs and opdsl_emit.py in turn, and print how many times as fast opsmith emits a matmul."""

import statistics
import subprocess
import sys
from pathlib import Path

ROUNDS = 7
FOLDER = Path(__file__).resolve().parent
COMMANDS = [
    ["cargo", "bench", "--locked", "--quiet", "--workspace", "--bench", "emit"],
    [sys.executable, str(FOLDER / "opdsl_emit.py")],
]


def main() -> None:
    times: dict[str, list[float]] = {}
    for command in COMMANDS * ROUNDS:
        for line in subprocess.check_output(command, cwd=FOLDER.parent, text=True).splitlines():
            label, microseconds, *_ = line.split()
            times.setdefault(label, []).append(float(microseconds))
    peer = statistics.median(times["opdsl_emit"])
    print(f"{f'median of {ROUNDS} runs':26}{'us per matmul':>14}{'speed-up':>10}")
    for label, samples in times.items():
        median = statistics.median(samples)
        print(f"{label:26}{median:>14.2f}{peer / median:>9.1f}x")


main()
