#!/usr/bin/env python3
"""Time each workload on the peers and, given --opsmith, on `opsmith run`, all in one run.

Every compiler gets the same job: `opsmith` and IREE read the linalg that torch-mlir exports from
the PyTorch function. A result that differs from float64 PyTorch is reported as wrong, not timed.
"""

import argparse
import json
import math
import os
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help="workloads to run (default: all)")
parser.add_argument("--workloads", default=Path(__file__).with_name("workloads.py"))
parser.add_argument("--peers", default="eager,inductor,iree,ort,openblas")
parser.add_argument("--threads", type=int, default=1)
parser.add_argument("--opsmith", help="path of the opsmith binary")
parser.add_argument("--export", type=Path, help="keep each model.mlir and its .npy files here")
args = parser.parse_args()

# These variables pin OpenBLAS to an older kernel, which would flatter the comparison.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(args.threads)

import numpy as np  # noqa: E402
import torch  # noqa: E402

Array: TypeAlias = np.ndarray
Function: TypeAlias = Callable[..., torch.Tensor]
Inputs: TypeAlias = list[torch.Tensor]
Timed: TypeAlias = tuple[Array, float]
Runner: TypeAlias = Callable[[Function, Inputs, Path], Timed | None]


class Model(torch.nn.Module):
    def __init__(self, function: Function) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.function(*inputs)


def fastest_ms(call: Callable[[], Any]) -> Timed:
    """The result of `call`, and its least time over half a second after one warm-up."""
    times: list[float] = []
    result, deadline = call(), time.perf_counter() + 0.5
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return np.asarray(result), 1e3 * min(times)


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
    from iree import compiler, runtime

    binary = compiler.compile_file(
        str(folder / "model.mlir"),
        target_backends=["llvm-cpu"],
        input_type="tm_tensor",
        extra_args=["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3", "--iree-opt-data-tiling"],
    )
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
    command = [args.opsmith, "run", folder / "model.mlir", "--bench", f"--threads={args.threads}"]
    for index in range(len(inputs)):
        command += ["--input", folder / f"input{index}.npy"]
    done = subprocess.run([*command, "--output", folder / "output0.npy"], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return np.load(folder / "output0.npy"), json.loads(done.stdout.splitlines()[-1])["min_ms"]


def export(function: Function, inputs: Inputs, expected: Array, folder: Path) -> None:
    from torch_mlir import fx

    folder.mkdir(parents=True, exist_ok=True)
    module = fx.export_and_import(Model(function), *inputs, output_type="linalg-on-tensors")
    (folder / "model.mlir").write_text(str(module))
    for index, x in enumerate(inputs):
        np.save(folder / f"input{index}.npy", x.numpy())
    np.save(folder / "expected0.npy", expected.astype(np.float32))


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
    tolerance = (1e-3 if result.dtype == np.float16 else 1e-4) * np.abs(expected).max()
    right = result.shape == expected.shape and np.allclose(result, expected, rtol=1e-3, atol=tolerance)
    return ms if right else "wrong"


def random(*shape: int | torch.dtype) -> torch.Tensor:
    """A shape may end with its element type."""
    sizes = [size for size in shape if isinstance(size, int)]
    element = shape[-1] if isinstance(shape[-1], torch.dtype) else torch.float32
    return (torch.randn(sizes) * (1 if element.is_floating_point else 20)).to(element)


def main() -> None:
    workloads = runpy.run_path(str(args.workloads))["WORKLOADS"]
    known: dict[str, Runner] = {f.__name__: f for f in (eager, inductor, iree, ort, openblas)}
    runners = [known[name] for name in args.peers.split(",") if name] + ([opsmith] if args.opsmith else [])
    scratch = tempfile.TemporaryDirectory()
    speedups: dict[str, list[float]] = {}
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    print(f"{'ms':20}" + "".join(f"{r.__name__:>10}" for r in runners) + f"{'peer GFLOP/s':>14}{'speed-up':>10}")
    for name in args.names or workloads:
        kind, function, shapes, flops = workloads[name]
        inputs = [random(*shape) for shape in shapes]
        expected = function(*(x.double() if x.is_floating_point() else x for x in inputs)).numpy()
        folder = (args.export or Path(scratch.name)) / name
        export(function, inputs, expected, folder)
        row = {r.__name__: measure(r, function, inputs, expected, folder) for r in runners}
        line = f"{name:20}" + "".join(f"{v:>10.3f}" if isinstance(v, float) else f"{v:>10}" for v in row.values())
        ours = row.pop("opsmith", None)
        best = min((v for v in row.values() if isinstance(v, float)), default=None)
        line += f"{flops / best / 1e6:>14.0f}" if flops and best else " " * 14
        if best and ours is not None:
            speedup = best / ours if isinstance(ours, float) else 0.0
            speedups.setdefault(kind, []).append(speedup)
            line += f"{speedup:>10.2f}"
        print(line, flush=True)
    if speedups:
        print(
            json.dumps(
                {
                    kind: {"geomean": round(math.prod(v) ** (1 / len(v)), 2), "worst": round(min(v), 2)}
                    for kind, v in speedups.items()
                }
            )
        )


main()
