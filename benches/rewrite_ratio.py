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


def main() -> None:
    times: dict[str, list[float]] = {}
    left: dict[str, int] = {}
    for command in COMMANDS * ROUNDS:
        output = subprocess.check_output(command, cwd=ROOT, text=True)
        for label, milliseconds, ops in re.findall(r"(\w+) ([\d.]+) ms, (\d+) ops left", output):
            times.setdefault(label, []).append(float(milliseconds))
            left[label] = int(ops)
    ours = statistics.median(times["opsmith"])
    print(f"{f'median of {ROUNDS} runs':20}{'ms':>10}{'ops left':>10}{'time / opsmith':>16}")
    for label, samples in times.items():
        median = statistics.median(samples)
        print(f"{label:20}{median:>10.1f}{left[label]:>10}{median / ours:>15.2f}x")
    # PDLL's rules leave more ops than the C++ ones, so only its time is compared.
    if len({ops for label, ops in left.items() if label not in ("opsmith_more_ops", "pdll")}) != 1:
        raise SystemExit("the drivers leave different numbers of ops")


main()
