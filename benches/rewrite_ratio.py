#!/usr/bin/env python3
"""Run ir_speed.sh and rewrite.rs in turn, and print how their times compare."""

import re
import statistics
import subprocess
from pathlib import Path

ROUNDS = 3
ROOT = Path(__file__).resolve().parent.parent
COMMANDS = [
    ["cargo", "bench", "--locked", "--quiet", "--workspace", "--bench", "rewrite"],
    ["benches/ir_speed.sh", "target/ir_speed"],
]


def baseline(label: str) -> str:
    """The run of opsmith that does the same job."""
    job = label.partition("_")[0]
    return f"{job}_opsmith" if job in ("pass", "conversion") else "opsmith"


def main() -> None:
    times: dict[str, list[float]] = {}
    left: dict[str, int] = {}
    for command in COMMANDS * ROUNDS:
        output = subprocess.check_output(command, cwd=ROOT, text=True)
        for label, milliseconds, ops in re.findall(r"(\w+) ([\d.]+) ms, (\d+) ops left", output):
            times.setdefault(label, []).append(float(milliseconds))
            left[label] = int(ops)
    print(f"{f'median of {ROUNDS} runs':30}{'ms':>10}{'ops left':>10}{'time / opsmith':>16}")
    for label in sorted(times, key=baseline):
        median, ours = statistics.median(times[label]), statistics.median(times[baseline(label)])
        print(f"{label:30}{median:>10.1f}{left[label]:>10}{median / ours:>15.2f}x")
    # PDLL's rules leave more ops than the C++ ones, so only its time is compared.
    compared = [label for label in left if label != "pdll" and not label.endswith("more_ops")]
    if any(left[label] != left[baseline(label)] for label in compared):
        raise SystemExit("the drivers leave different numbers of ops")


main()
