#!/usr/bin/env python3
"""Time products and convolutions of narrow types on PyTorch, ONNX Runtime and `opsmith run`, in one run.

Each peer gets its own quantised kernel for the job, with constant weights that it may pack beforehand.
opsmith gets signed bytes as constants too, unless --arguments is given, and other weights as an argument.
Each result is compared with NumPy's in a wide type.
"""

import argparse
import json
import math
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import torch.nn.functional as F
from exports import Array, run_opsmith
from onnx import helper, numpy_helper

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help="workloads to run (default: all)")
parser.add_argument("--threads", type=int, default=1)
parser.add_argument("--opsmith", required=True, help="path of the opsmith binary")
parser.add_argument("--export", type=Path, help="keep each model.mlir and its .npy files here")
parser.add_argument("--arguments", action="store_true", help="give opsmith all weights as arguments")
parser.add_argument("--bits", type=int, default=7, help="bits of the integer weights (default: 7)")
args = parser.parse_args()

GROUP = 32
generator = np.random.default_rng(0)


@dataclass
class Workload:
    mlir: str
    inputs: list[Array]
    expected: Array
    peers: dict[str, Callable[[], Any]]
    tolerance: float = 0.0


def integers(element: Any, *shape: int, bits: int = 8) -> Array:
    low = 0 if element == np.uint8 else -(2 ** (bits - 1))
    return generator.integers(low, low + 2**bits, shape).astype(element)


def tensor(shape: tuple[int, ...], element: str) -> str:
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


def generic(
    maps: list[str], loops: str, operands: list[tuple[Array, str]], result: Array, total: str, body: str
) -> str:
    """A function that sums, over the loops that the last map lacks, what `body` makes of `%e0`, `%e1` and so on."""
    types = [tensor(array.shape, element) for array, element in operands]
    out, zero = tensor(result.shape, total), "0" if total == "i32" else "0.0"
    kinds = ["parallel" if loop in maps[-1] else "reduction" for loop in loops.split(", ")]
    return f"""func.func @main({", ".join(f"%a{i}: {of}" for i, of in enumerate(types))}) -> {out} {{
      %zero = arith.constant {zero} : {total}
      %empty = tensor.empty() : {out}
      %start = linalg.fill ins(%zero : {total}) outs(%empty : {out}) -> {out}
      %y = linalg.generic {{
        indexing_maps = [{", ".join(f"affine_map<({loops}) -> ({each})>" for each in maps)}],
        iterator_types = {json.dumps(kinds)}
      }} ins({", ".join(f"%a{i}" for i in range(len(types)))} : {", ".join(types)}) outs(%start : {out}) {{
      ^bb0({"".join(f"%e{i}: {element}, " for i, (_, element) in enumerate(operands))}%total: {total}):
        {body}
        %next = arith.add{total[0]} %total, %term : {total}
        linalg.yield %next : {total}
      }} -> {out}
      return %y : {out}
    }}"""


def integer_product(x: Array, zero_point: int) -> str:
    return f"""%wide = arith.{"extui" if x.dtype == np.uint8 else "extsi"} %e0 : i8 to i32
        %point = arith.constant {zero_point} : i32
        %x = arith.subi %wide, %point : i32
        %w = arith.extsi %e1 : i8 to i32
        %term = arith.muli %x, %w : i32"""


def ort(op: str, x: Array, constants: list[Array], result: Any, **attributes: Any) -> Callable[[], Any]:
    def slot(name: str, element: Any, shape: Any) -> Any:
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(element)), shape)

    weights = [numpy_helper.from_array(np.asarray(each), f"c{i}") for i, each in enumerate(constants)]
    node = helper.make_node(op, ["x", *(each.name for each in weights)], ["y"], **attributes)
    graph = helper.make_graph([node], op, [slot("x", x.dtype, x.shape)], [slot("y", result, None)], weights)
    sets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = args.threads
    model = helper.make_model(graph, opset_imports=sets, ir_version=10)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: session.run(None, {"x": x})[0]


def integer_linear(element: Any, zero_point: int, m: int, k: int, n: int) -> Workload:
    # Without VNNI, the peers' sums of two products of `u8` and `i8` saturate unless the weights have 7 bits.
    x, w = integers(element, m, k), integers(np.int8, n, k, bits=args.bits)
    y = ((x.astype(float) - zero_point) @ w.T.astype(float)).astype(np.int32)
    peers = {"ort": ort("MatMulInteger", x, [w.T, element(zero_point)], np.int32)}
    if element == np.int8:
        peers["torch"] = partial(torch._int_mm, torch.tensor(x), torch.tensor(w).T)
    body = integer_product(x, zero_point)
    return Workload(
        generic(["m, k", "n, k", "m, n"], "m, n, k", [(x, "i8"), (w, "i8")], y, "i32", body), [x, w], y, peers
    )


CONVOLUTION = ["b, c, h + i, w + j", "f, c, i, j", "b, f, h, w"], "b, f, h, w, c, i, j"


def integer_convolution(channels: int, size: int, filters: int, window: int) -> Workload:
    x = integers(np.uint8, 1, channels, size + window - 1, size + window - 1)
    w = integers(np.int8, filters, channels, window, window, bits=args.bits)
    y = F.conv2d(torch.tensor(x).double() - 120, torch.tensor(w).double()).numpy().astype(np.int32)
    peers = {"ort": ort("ConvInteger", x, [w, np.uint8(120)], np.int32)}
    mlir = generic(*CONVOLUTION, [(x, "i8"), (w, "i8")], y, "i32", integer_product(x, 120))
    return Workload(mlir, [x, w], y, peers)


def requantised_convolution(channels: int, size: int, filters: int, window: int) -> Workload:
    """The result is scaled back to bytes. Each peer gets its input in the layout that it is fastest on."""
    wide, scale = integer_convolution(channels, size, filters, window), 2.0**-11
    x, w = wide.inputs
    y = (np.rint(wide.expected * scale) + 128).clip(0, 255)
    sums, out = tensor(y.shape, "i32"), tensor(y.shape, "i8")
    arguments = ", ".join(tensor(each.shape, "i8") for each in wide.inputs)
    mlir = f"""{wide.mlir.replace("@main", "private @sums")}
    func.func @main(%x: {tensor(x.shape, "i8")}, %w: {tensor(w.shape, "i8")}) -> {out} {{
      %sums = call @sums(%x, %w) : ({arguments}) -> {sums}
      %empty = tensor.empty() : {out}
      %y = linalg.map ins(%sums : {sums}) outs(%empty : {out}) (%sum: i32, %old: i8) {{
        %scale = arith.constant {scale:.12f} : f32
        %least = arith.constant -128.0 : f32
        %most = arith.constant 127.0 : f32
        %point = arith.constant 128 : i32
        %float = arith.sitofp %sum : i32 to f32
        %scaled = arith.mulf %float, %scale : f32
        %rounded = math.roundeven %scaled : f32
        %above = arith.maximumf %rounded, %least : f32
        %within = arith.minimumf %above, %most : f32
        %level = arith.fptosi %within : f32 to i32
        %moved = arith.addi %level, %point : i32
        %byte = arith.trunci %moved : i32 to i8
        linalg.yield %byte : i8
      }}
      return %y : {out}
    }}"""
    one = np.float32(1)
    constants = [one, np.uint8(120), w, one, np.int8(0), np.float32(1 / scale), np.uint8(128)]
    last = np.ascontiguousarray(x.transpose(0, 2, 3, 1))
    on_last = ort("QLinearConv", last, constants, np.uint8, domain="com.microsoft", channels_last=1)
    pixels = torch._make_per_tensor_quantized_tensor(torch.tensor(last), 1.0, 120).permute(0, 3, 1, 2)
    weights = torch._make_per_tensor_quantized_tensor(torch.tensor(w), 1.0, 0)
    packed = torch.ops.quantized.conv2d_prepack(weights, None, [1, 1], [0, 0], [1, 1], 1)
    peers: dict[str, Callable[[], Any]] = {
        "ort": lambda: on_last().transpose(0, 3, 1, 2),
        "torch": partial(torch.ops.quantized.conv2d, pixels, packed, 1 / scale, 128),
    }
    return Workload(mlir, wide.inputs, y.astype(np.uint8), peers)


def nibble_linear(m: int, k: int, n: int) -> Workload:
    x, w = generator.standard_normal((m, k), np.float32), integers(np.uint8, n, k // 2)
    scales = generator.random((n, k // GROUP), np.float32)
    nibbles = np.stack([w & 15, w >> 4], -1).reshape(n, k)
    y = x @ ((nibbles - 8.0) * scales.repeat(GROUP, 1)).T
    sizes = {"K": k, "N": n, "bits": 4, "block_size": GROUP}
    packed = torch._convert_weight_to_int4pack_for_cpu(torch.tensor(nibbles).int(), 1)
    pairs = torch.tensor(np.stack([scales.T, np.zeros_like(scales.T)], -1)).contiguous()
    blocks = w.reshape(n, -1, GROUP // 2)
    peers: dict[str, Callable[[], Any]] = {
        "ort": ort("MatMulNBits", x, [blocks, scales.ravel()], np.float32, domain="com.microsoft", **sizes),
        "torch": partial(torch._weight_int4pack_mm_for_cpu, torch.tensor(x), packed, GROUP, pairs),
    }
    body = """%k = linalg.index 2 : index
        %two = arith.constant 2 : index
        %half = arith.remui %k, %two : index
        %odd = arith.index_cast %half : index to i32
        %four = arith.constant 4 : i32
        %shift = arith.muli %odd, %four : i32
        %byte = arith.extui %e1 : i8 to i32
        %moved = arith.shrui %byte, %shift : i32
        %mask = arith.constant 15 : i32
        %nibble = arith.andi %moved, %mask : i32
        %eight = arith.constant 8 : i32
        %level = arith.subi %nibble, %eight : i32
        %float = arith.sitofp %level : i32 to f32
        %weight = arith.mulf %float, %e2 : f32
        %term = arith.mulf %weight, %e0 : f32"""
    maps = ["m, k", "n, k floordiv 2", f"n, k floordiv {GROUP}", "m, n"]
    mlir = generic(maps, "m, n, k", [(x, "f32"), (w, "i8"), (scales, "f32")], y, "f32", body)
    return Workload(mlir, [x, w, scales], y, peers, 1e-4)


def brain(function: Callable[..., torch.Tensor], maps: list[str], loops: str, *shapes: tuple[int, ...]) -> Workload:
    """NumPy has no `bf16`, so opsmith gets the bits as `i16`."""
    x, w = (torch.randn(shape).bfloat16() for shape in shapes)
    y = function(x.double(), w.double()).numpy()
    inputs = [each.view(torch.int16).numpy() for each in (x, w)]
    body = "".join(f"%b{i} = arith.bitcast %e{i} : i16 to bf16 %f{i} = arith.extf %b{i} : bf16 to f32 " for i in (0, 1))
    mlir = generic(
        maps, loops, [(each, "i16") for each in inputs], y, "f32", body + "%term = arith.mulf %f0, %f1 : f32"
    )
    return Workload(mlir, inputs, y, {"torch": partial(function, x, w)}, 1e-2)


LINEAR = ["m, k", "n, k", "m, n"], "m, n, k"
WORKLOADS: dict[str, Callable[[], Workload]] = {
    "i8_linear": partial(integer_linear, np.int8, 0, 512, 1024, 1024),
    "u8_linear": partial(integer_linear, np.uint8, 120, 128, 768, 3072),
    "u8_decode": partial(integer_linear, np.uint8, 120, 1, 4096, 4096),
    "u8_conv_3x3": partial(integer_convolution, 64, 56, 64, 3),
    "scaled_conv_3x3": partial(requantised_convolution, 64, 56, 64, 3),
    "scaled_conv_1x1": partial(requantised_convolution, 256, 28, 128, 1),
    "nibble_decode": partial(nibble_linear, 1, 4096, 4096),
    "nibble_linear": partial(nibble_linear, 128, 2048, 2048),
    "bf16_linear": partial(brain, F.linear, *LINEAR, (256, 1024), (1024, 1024)),
    "bf16_decode": partial(brain, F.linear, *LINEAR, (1, 2048), (2048, 2048)),
    "bf16_conv_3x3": partial(brain, F.conv2d, *CONVOLUTION, (1, 64, 58, 58), (64, 64, 3, 3)),
}


def with_constant_weights(workload: Workload) -> Workload:
    """The same, with a `main` that holds the weights, if those are signed bytes."""
    x, w = workload.inputs[:2]
    if args.arguments or w.dtype != np.int8:
        return workload
    given, weights = tensor(x.shape, "i8"), tensor(w.shape, "i8")
    out = tensor(workload.expected.shape, f"i{8 * workload.expected.itemsize}")
    mlir = f"""{workload.mlir.replace("@main", "private @layer")}
    func.func @main(%x: {given}) -> {out} {{
      %w = arith.constant dense<"0x{w.tobytes().hex()}"> : {weights}
      %y = call @layer(%x, %w) : ({given}, {weights}) -> {out}
      return %y : {out}
    }}"""
    return replace(workload, mlir=mlir, inputs=[x])


def checked(workload: Workload, result: Any, ms: float) -> float | str:
    if isinstance(result, torch.Tensor):
        result = (result.int_repr() if result.is_quantized else result).double().numpy()
    elif result.dtype == np.int8:
        # MLIR's bytes have no sign.
        result = result.view(np.uint8)
    error = np.abs(result.astype(float) - workload.expected).max()
    return ms if error <= workload.tolerance * np.abs(workload.expected).max() else "wrong"


def time_peer(workload: Workload, call: Callable[[], Any]) -> float | str:
    result, times, deadline = call(), list[float](), time.perf_counter() + 0.3
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return checked(workload, result, 1e3 * min(times))


def time_opsmith(workload: Workload, folder: Path) -> float | str:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.mlir").write_text(workload.mlir)
    for index, x in enumerate(workload.inputs):
        np.save(folder / f"input{index}.npy", x)
    np.save(folder / "expected0.npy", workload.expected)
    result, times = run_opsmith(args.opsmith, folder, f"--threads={args.threads}")
    return checked(workload, result, times["min_ms"])


def main() -> None:
    torch.set_num_threads(args.threads)
    scratch, speedups = tempfile.TemporaryDirectory(), []
    print(f"{'ms':16}" + "".join(f"{title:>10}" for title in ("torch", "ort", "opsmith", "speed-up")))
    for name in args.names or WORKLOADS:
        workload = with_constant_weights(WORKLOADS[name]())
        ours = time_opsmith(workload, (args.export or Path(scratch.name)) / name)
        peers = [
            time_peer(workload, workload.peers[peer]) if peer in workload.peers else "-" for peer in ("torch", "ort")
        ]
        best = min((ms for ms in peers if isinstance(ms, float)), default=math.nan)
        speedups.append(best / ours if isinstance(ours, float) else 0.0)
        cells = (
            f"{cell:>10.3f}" if isinstance(cell, float) else f"{cell:>10}" for cell in [*peers, ours, speedups[-1]]
        )
        print(f"{name:16}" + "".join(cells), flush=True)
    geomean = math.prod(speedups) ** (1 / len(speedups))
    print(json.dumps({"geomean": round(geomean, 2), "worst": round(min(speedups), 2)}))


main()
