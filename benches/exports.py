"""Exports a workload as linalg, and hands that to the compilers."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch

Array: TypeAlias = np.ndarray
Function: TypeAlias = Callable[..., torch.Tensor]
Inputs: TypeAlias = list[torch.Tensor]


class Model(torch.nn.Module):
    def __init__(self, function: Function) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.function(*inputs)


def random(*shape: int | torch.dtype) -> torch.Tensor:
    """A shape may end with its element type."""
    sizes = [size for size in shape if isinstance(size, int)]
    element = shape[-1] if isinstance(shape[-1], torch.dtype) else torch.float32
    return (torch.randn(sizes) * (1 if element.is_floating_point else 20)).to(element)


def export(function: Function, inputs: Inputs, folder: Path, dynamic: list[Any] | None = None) -> Array:
    """Writes the model, its inputs and its result in float64 PyTorch, and returns that result."""
    from torch_mlir import fx

    folder.mkdir(parents=True, exist_ok=True)
    shapes = dynamic and (tuple(dynamic),)
    module = fx.export_and_import(Model(function), *inputs, output_type="linalg-on-tensors", dynamic_shapes=shapes)
    (folder / "model.mlir").write_text(str(module))
    for index, x in enumerate(inputs):
        np.save(folder / f"input{index}.npy", x.numpy())
    expected = function(*(x.double() if x.is_floating_point() else x for x in inputs)).numpy()
    np.save(folder / "expected0.npy", expected.astype(np.float32))
    return expected


def is_right(result: Array, expected: Array) -> bool:
    tolerance = (1e-3 if result.dtype == np.float16 else 1e-4) * np.abs(expected).max()
    return bool(result.shape == expected.shape and np.allclose(result, expected, rtol=1e-3, atol=tolerance))


def run_opsmith(binary: str, folder: Path, *flags: str) -> tuple[Array, dict[str, float]]:
    """The result of `opsmith run --bench`, and its times."""
    command = [binary, "run", str(folder / "model.mlir"), "--bench", f"--output={folder / 'output0.npy'}", *flags]
    command += [f"--input={path}" for path in sorted(folder.glob("input*.npy"))]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return np.load(folder / "output0.npy"), json.loads(done.stdout.splitlines()[-1])


def compile_iree(folder: Path) -> Any:
    from iree import compiler

    return compiler.compile_file(
        str(folder / "model.mlir"),
        target_backends=["llvm-cpu"],
        input_type="tm_tensor",
        extra_args=["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3", "--iree-opt-data-tiling"],
    )
