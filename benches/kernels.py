#!/usr/bin/env python3
"""Time each workload on the peers and, given --opsmith, on `opsmith run`, all in one run.

Every compiler gets the same job: `opsmith` and IREE read the linalg that torch-mlir exports from
the PyTorch function. A result that differs from float64 PyTorch is reported as wrong, not timed.
"""

import argparse
import json
import os
import runpy
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help="workloads to run (default: all)")
parser.add_argument("--workloads", default=Path(__file__).with_name("workloads.py"))
parser.add_argument("--peers", default="eager,inductor,iree,ort,openblas")
parser.add_argument("--threads", type=int, default=1)
parser.add_argument("--opsmith", help="path of the opsmith binary")
parser.add_argument("--export", type=Path, help="keep each model.mlir and its .npy files here")
parser.add_argument("--chart", type=Path, help="draw the speed-up over each peer in this file")
args = parser.parse_args()

# These variables pin OpenBLAS to an older kernel, which would flatter the comparison.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(args.threads)

import torch  # noqa: E402
from exports import Array, Function, Inputs, Model, compile_iree, export, is_right, random, run_opsmith  # noqa: E402
from timing import Timed, fastest_ms, geomean  # noqa: E402

Runner: TypeAlias = Callable[[Function, Inputs, Path], Timed | None]


def eager(function: Function, inputs: Inputs, folder: Path) -> Timed:
    return fastest_ms(lambda: function(*inputs))


def inductor(function: Function, inputs: Inputs, folder: Path) -> Timed:
    torch.compiler.reset()
    compiled = torch.compile(Model(function), dynamic=False)
    return fastest_ms(lambda: compiled(*inputs))


def openblas(function: Function, inputs: Inputs, folder: Path) -> Timed | None:
    if function is not torch.matmul:
        return None
    a, b = (x.numpy() for x in inputs)
    return fastest_ms(lambda: a @ b)


def iree(function: Function, inputs: Inputs, folder: Path) -> Timed:
    from iree import runtime

    binary = compile_iree(folder)
    runtime.flags.parse_flags(f"--task_topology_group_count={args.threads}")
    module = runtime.load_vm_flatbuffer(binary, driver="local-sync" if args.threads == 1 else "local-task")
    device = module._context.config.device
    arrays = [runtime.asdevicearray(device, x.numpy()) for x in inputs]
    return fastest_ms(lambda: module.main(*arrays))


def ort(function: Function, inputs: Inputs, folder: Path) -> Timed:
    import onnxruntime

    program = torch.onnx.export(Model(function).eval(), tuple(inputs), dynamo=True, verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = args.threads
    runtime = onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)
    feed = {slot.name: x.numpy() for slot, x in zip(runtime.get_inputs(), inputs, strict=True)}
    return fastest_ms(lambda: runtime.run(None, feed)[0])


def opsmith(function: Function, inputs: Inputs, folder: Path) -> Timed:
    result, times = run_opsmith(args.opsmith, folder, f"--threads={args.threads}")
    return result, times["min_ms"]


def measure(runner: Runner, function: Function, inputs: Inputs, expected: Array, folder: Path) -> float | str:
    """Milliseconds, or a word that says why there are none."""
    try:
        outcome = runner(function, inputs, folder)
    except Exception as error:
        print(f"{runner.__name__}: {str(error)[:300]}", file=sys.stderr)
        return "failed"
    if outcome is None:
        return "-"
    result, ms = outcome
    return ms if is_right(result, expected) else "wrong"


def main() -> None:
    workloads = runpy.run_path(str(args.workloads))["WORKLOADS"]
    known: dict[str, Runner] = {f.__name__: f for f in (eager, inductor, iree, ort, openblas)}
    runners = [known[name] for name in args.peers.split(",") if name] + ([opsmith] if args.opsmith else [])
    scratch = tempfile.TemporaryDirectory()
    speedups: dict[str, list[float]] = {}
    over_peers: dict[str, dict[str, float]] = {}
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    print(f"{'ms':20}" + "".join(f"{r.__name__:>10}" for r in runners) + f"{'peer GFLOP/s':>14}{'speed-up':>10}")
    for name in args.names or workloads:
        kind, function, shapes, flops = workloads[name]
        inputs = [shape if torch.is_tensor(shape) else random(*shape) for shape in shapes]
        folder = (args.export or Path(scratch.name)) / name
        expected = export(function, inputs, folder)
        row = {r.__name__: measure(r, function, inputs, expected, folder) for r in runners}
        line = f"{name:20}" + "".join(f"{v:>10.3f}" if isinstance(v, float) else f"{v:>10}" for v in row.values())
        ours = row.pop("opsmith", None)
        for peer, ms in row.items():
            if isinstance(ms, float) and isinstance(ours, float):
                over_peers.setdefault(peer, {})[name] = ms / ours
        best = min((v for v in row.values() if isinstance(v, float)), default=None)
        line += f"{flops / best / 1e6:>14.0f}" if flops and best else " " * 14
        if best and ours is not None:
            speedup = best / ours if isinstance(ours, float) else 0.0
            speedups.setdefault(kind, []).append(speedup)
            line += f"{speedup:>10.2f}"
        print(line, flush=True)
    groups = speedups | {peer: list(ratios.values()) for peer, ratios in over_peers.items()}
    print(json.dumps({name: {"geomean": geomean(v), "worst": round(min(v), 2)} for name, v in groups.items()}))
    if args.chart:
        from chart import draw

        draw(over_peers, args.chart)


main()
