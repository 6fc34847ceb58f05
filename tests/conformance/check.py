"""Runs the exported cases through `opsmith run`, lists those that are not right, and counts them.

It fails if a case is wrong or refused, unless the exporter is at fault.
"""

import argparse
import collections
import enum
import functools
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import suites

MOST_SECONDS = 120

IREE_FLAGS = [
    "--iree-input-type=tm_tensor",
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",
]

# torch-mlir guards what it has not implemented with a `cf.assert`. These are its messages, by how a case's name starts.
ASSERTIONS = {
    "det_": "unimplemented: determinants requiring permutations and singular matrices",
    "nonmaxsuppression_": "unimplemented: score_threshold should be <= min(scores)",
    "reciprocal": "unimplemented: tensor with zero element",
    "reduce_log_sum_exp_float16": "RestructureNonConstantAxes does not support dim lists with more than one element",
}

# torch-mlir divides these towards zero, where the suite rounds another way.
INTEGER_MEANS = ("scatter_elements_mean_integer", "scatter_reduce.mean")

# Exports that do not say what the op does, and that IREE cannot run: the case, what its text then holds, and the fault.
MISTRANSLATIONS = [
    ("arange", "tensor<?xi64> to tensor<4xi64>", "it casts three elements to four"),
    ("index_put", "%27 = arith.maxsi %26, %c1_i64", "it reads a position from an empty list"),
    ("index_put", "arith.addi %arg4, %arg3 : i1\n", "it adds booleans modulo two"),
    ("scatter_add", "arith.addi %arg4, %arg3 : i1\n", "it adds booleans modulo two"),
    ("scatter_reduce.sum", "arith.addi %arg3, %arg4 : i1\n", "it adds booleans modulo two"),
    ("scatter_reduce.amax", "arith.maxsi %arg3, %arg4 : i1\n", "it takes true for -1"),
    ("scatter_reduce.amin", "arith.minsi %arg3, %arg4 : i1\n", "it takes true for -1"),
    ("kthvalue", "arith.constant -1 : i8", "it starts a signed search at 255"),
]

# The arrays that a command wrote, or the first line of its error.
Outcome = list[Any] | str


class Verdict(enum.Enum):
    RIGHT = "right"
    EXPORTER = "exporter"
    WRONG = "wrong"
    REFUSED = "refused"


class Case:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.scratch = folder, scratch
        self.model = folder / suites.MODEL
        self.inputs = self.numbered("input")
        self.expected = [np.load(path) for path in self.numbered("expected")]
        self.outputs = [scratch / f"output{position}.npy" for position in range(len(self.expected))]

    def numbered(self, kind: str) -> list[Path]:
        return sorted(self.folder.glob(f"{kind}*.npy"), key=lambda path: int(path.stem.removeprefix(kind)))

    def call(self, command: list[str | Path], mark: str = "") -> Outcome:
        """Runs `command` with a flag for each file. `mark` goes before each path."""
        for path in self.outputs:
            path.unlink(missing_ok=True)
        inputs = [f"--input={mark}{path}" for path in self.inputs]
        outputs = [f"--output={mark}{path}" for path in self.outputs]
        if error := execute([*command, *inputs, *outputs]):
            return error
        return [np.load(path) for path in self.outputs] if all(map(Path.exists, self.outputs)) else "wrote no result"

    def through_iree(self) -> Outcome:
        tools, binary = Path(sys.executable).parent, self.scratch / "model.vmfb"
        error = execute([tools / "iree-compile", *IREE_FLAGS, self.model, "-o", binary])
        return error or self.call([tools / "iree-run-module", f"--module={binary}"], mark="@")

    def fails_own_assertion(self, outcome: Outcome) -> bool:
        messages = [message for start, message in ASSERTIONS.items() if self.folder.name.startswith(start)]
        return isinstance(outcome, str) and any(outcome.endswith(f": error: {message}") for message in messages)

    def mistranslation(self) -> str | None:
        known = [(text, fault) for name, text, fault in MISTRANSLATIONS if name == self.folder.name]
        return next((fault for text, fault in known if text in self.model.read_text()), None)

    def picks_other_tie(self, outcome: Outcome) -> bool:
        """PyTorch's `kthvalue` may give the position of any equal element, here along the last dimension."""
        if self.folder.name != "kthvalue" or isinstance(outcome, str) or not is_close(outcome[0], self.expected[0]):
            return False
        source, positions = np.load(self.inputs[0]), outcome[1][..., None]
        fits = positions.ndim == source.ndim and np.all((positions >= 0) & (positions < source.shape[-1]))
        return bool(fits and np.array_equal(np.take_along_axis(source, positions, -1)[..., 0], outcome[0]))

    def truncates_mean(self, outcome: Outcome) -> bool:
        if self.folder.name not in INTEGER_MEANS or isinstance(outcome, str):
            return False
        found, expected = outcome[0], self.expected[0]
        if expected.dtype.kind != "i" or found.shape != expected.shape:
            return False
        # Only a negative mean is greater when it is truncated, and then by one.
        return bool(np.all((found == expected) | ((expected < 0) & (found == expected + 1))))


def execute(command: list[str | Path]) -> str | None:
    """The first line of its error, if `command` fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=MOST_SECONDS)
    except subprocess.TimeoutExpired:
        return "timed out"
    return (done.stderr.strip().splitlines() or [f"status {done.returncode}"])[0] if done.returncode else None


def is_close(found: Any, expected: Any) -> bool:
    if found.shape != expected.shape:
        return False
    if expected.dtype.kind in "biu":
        return bool(np.array_equal(found.astype(expected.dtype), expected))
    tolerance = 2e-2 if expected.dtype == np.float16 else 1e-3
    return bool(np.allclose(found, expected, rtol=tolerance, atol=tolerance / 10, equal_nan=True))


def agree(found: Outcome, expected: Outcome) -> bool:
    return not isinstance(found, str) and not isinstance(expected, str) and all(map(is_close, found, expected))


def judge(case: Case, opsmith: Path) -> tuple[Verdict, str]:
    ours = case.call([opsmith, "run", case.model])
    if agree(ours, case.expected):
        return Verdict.RIGHT, ""
    if case.fails_own_assertion(ours):
        return Verdict.EXPORTER, "its own assertion fails"
    if case.truncates_mean(ours):
        return Verdict.EXPORTER, "it truncates an integer mean"
    if case.picks_other_tie(ours):
        return Verdict.EXPORTER, "it picks another of equal elements"
    has_crashed = isinstance(ours, str) and ("error:" not in ours or "crashed" in ours)
    if not has_crashed and (fault := case.mistranslation()):
        return Verdict.EXPORTER, fault
    theirs = case.through_iree()
    if agree(ours, theirs):
        return Verdict.EXPORTER, "IREE gives what opsmith gives"
    peer = "IREE is right" if agree(theirs, case.expected) else "IREE fails too"
    if isinstance(ours, str):
        return Verdict.REFUSED, f"{peer}; {ours.replace(f'{case.folder}/', '')[:200]}"
    plain = case.call([opsmith, "run", case.model, "--plain-loops"])
    return Verdict.WRONG, f"{peer}; plain loops are {'right' if agree(plain, case.expected) else 'wrong'}"


def judge_folder(opsmith: Path, folder: Path) -> tuple[Verdict, str]:
    with tempfile.TemporaryDirectory() as scratch:
        return judge(Case(folder, Path(scratch)), opsmith)


def check_suite(folder: Path, opsmith: Path) -> collections.Counter[Verdict]:
    cases = suites.cases(folder)
    if not cases or not (folder / suites.TRIED).exists():
        raise SystemExit(f"{folder} holds no whole suite; run export.py first")
    counts: collections.Counter[Verdict] = collections.Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for case, (verdict, why) in zip(cases, pool.map(functools.partial(judge_folder, opsmith), cases), strict=True):
            counts[verdict] += 1
            if verdict != Verdict.RIGHT:
                print(f"{verdict.value:9}{folder.name}/{case.name}: {why}", flush=True)
    return counts


def print_row(name: str, cells: list[Any]) -> None:
    print(f"{name:18}" + "".join(f"{cell:>10}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opsmith", type=Path, required=True, help="the tool to check")
    arguments = suites.parse_arguments(parser)
    opsmith = arguments.opsmith.absolute()
    rows = {suite.name: check_suite(arguments.cache / suite.name, opsmith) for suite in arguments.suites}
    total = sum(rows.values(), collections.Counter[Verdict]())
    print_row("suite", ["cases", *(verdict.value for verdict in Verdict)])
    for name, counts in [*rows.items(), ("total", total)]:
        print_row(name, [counts.total(), *(counts[verdict] for verdict in Verdict)])
    if faults := total[Verdict.WRONG] + total[Verdict.REFUSED]:
        raise SystemExit(f"{faults} of {total.total()} cases are wrong or refused")


if __name__ == "__main__":
    main()
