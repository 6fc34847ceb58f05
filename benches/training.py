#!/usr/bin/env python3
"""Time a forward and a backward pass on PyTorch, torch.compile and opsmith, in one run.

opsmith gets only the exported forward function. Each result is compared with PyTorch's in float64.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from exports import Array, Function, Inputs, Model, export, random
from timing import fastest_ms, geomean
from torch import Tensor

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help="workloads to run (default: all)")
parser.add_argument("--threads", type=int, default=1)
parser.add_argument("--opsmith", required=True, help="path of the opsmith binary")
args = parser.parse_args()


def rms_norm(x: Tensor, w: Tensor) -> Tensor:
    return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-6) * w


def swiglu(x: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
    return (F.silu(x @ gate) * (x @ up)) @ down


def capped_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return torch.softmax(30 * torch.tanh(q @ k.transpose(-1, -2) / 240), -1) @ v


def gaussian_sum(x: Tensor, y: Tensor, w: Tensor) -> Tensor:
    return (torch.exp(-((x[:, None] - y[None]) ** 2).sum(-1)) * w).sum(1)


WORKLOADS: dict[str, tuple[str, Function, list[tuple[int, ...]]]] = {
    "linear": ("library", F.linear, [(256, 768), (1024, 768), (1024,)]),
    "conv_strided": ("library", lambda x, w: F.conv2d(x, w, stride=2, padding=1), [(4, 32, 56, 56), (64, 32, 3, 3)]),
    "layer_norm": ("library", lambda x, g, b: F.layer_norm(x, (768,), g, b), [(1024, 768), (768,), (768,)]),
    "attention": ("library", F.scaled_dot_product_attention, [(1, 8, 512, 64)] * 3),
    "swiglu": ("composite", swiglu, [(256, 512), (512, 1024), (512, 1024), (1024, 512)]),
    "rms_norm": ("composite", rms_norm, [(1024, 768), (768,)]),
    "capped_attention": ("custom", capped_attention, [(1, 8, 512, 64)] * 3),
    "l1_distance": ("custom", lambda a, b: (a[:, None] - b[None]).abs().sum(-1), [(384, 128), (512, 128)]),
    "gaussian_sum": ("custom", gaussian_sum, [(2000, 3), (2000, 3), (2000,)]),
    "log_matmul": ("custom", lambda a, b: (a[:, :, None] + b[None]).logsumexp(1), [(192, 160), (160, 256)]),
}


def gradients(function: Function, inputs: Inputs, cotangent: Tensor) -> tuple[Tensor, ...]:
    leaves = [x.detach().requires_grad_() for x in inputs]
    found: tuple[Tensor, ...] = torch.autograd.grad(function(*leaves), leaves, cotangent)
    return found


def peer_ms(function: Function, inputs: Inputs, cotangent: Tensor) -> float:
    return fastest_ms(lambda: gradients(function, inputs, cotangent)[0])[1]


def opsmith(function: Function, inputs: Inputs, cotangent: Tensor, folder: Path) -> tuple[list[Array], float]:
    export(function, inputs, folder)
    np.save(folder / f"input{len(inputs)}.npy", cotangent.numpy())
    subprocess.run([args.opsmith, folder / "model.mlir", "--differentiate", "-o", folder / "vjp.mlir"], check=True)
    command = [args.opsmith, "run", folder / "vjp.mlir", "--entry=main_vjp", "--bench", f"--threads={args.threads}"]
    for index in range(len(inputs) + 1):
        command += [f"--input={folder}/input{index}.npy", f"--output={folder}/output{index}.npy"]
    times = json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
    return [np.load(folder / f"output{index + 1}.npy") for index in range(len(inputs))], times["min_ms"]


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(args.threads)
    speedups: dict[str, list[float]] = {}
    print(f"{'ms':20}{'eager':>10}{'inductor':>10}{'opsmith':>10}{'speed-up':>10}")
    for name in args.names or WORKLOADS:
        kind, function, shapes = WORKLOADS[name]
        inputs = [random(*shape) for shape in shapes]
        cotangent = torch.randn_like(function(*inputs)).contiguous()
        torch.compiler.reset()
        peers = [peer_ms(each, inputs, cotangent) for each in (function, torch.compile(Model(function), dynamic=False))]
        with tempfile.TemporaryDirectory() as folder:
            found, ms = opsmith(function, inputs, cotangent, Path(folder))
        for ours, wanted in zip(
            found, gradients(function, [x.double() for x in inputs], cotangent.double()), strict=True
        ):
            np.testing.assert_allclose(ours, wanted.numpy(), rtol=1e-2, atol=1e-3 * wanted.abs().max().item())
        speedups.setdefault(kind, []).append(min(peers) / ms)
        print(f"{name:20}{peers[0]:>10.3f}{peers[1]:>10.3f}{ms:>10.3f}{min(peers) / ms:>10.2f}", flush=True)
    print(json.dumps({kind: {"geomean": geomean(v), "worst": round(min(v), 2)} for kind, v in speedups.items()}))


main()
