"""A survey of ops that models and programs commonly use, at realistic sizes, in the form of workloads.py."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from everyday_workloads import ids
from torch import Tensor

torch.manual_seed(0)
IMAGE, ROWS = (1, 32, 112, 112), (1024, 1024)


def rotate_half(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    return x * cos + torch.cat([-x[..., 64:], x[..., :64]], -1) * sin


def gated(x: Tensor) -> Tensor:
    gate, value = x.chunk(2, -1)
    return F.silu(gate) * value


def lstm_cell(gates: Tensor, state: Tensor) -> Tensor:
    keep, forget, new, out = gates.chunk(4, -1)
    return out.sigmoid() * (forget.sigmoid() * state + keep.sigmoid() * new.tanh()).tanh()


def laplacian(x: Tensor) -> Tensor:
    return x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * x[1:-1, 1:-1]


def shuffle_channels(x: Tensor) -> Tensor:
    return x.view(1, 4, 8, 112, 112).transpose(1, 2).reshape(IMAGE)


def windows(x: Tensor) -> Tensor:
    return x.roll((-3, -3), (1, 2)).view(1, 8, 7, 8, 7, 96).transpose(2, 3).reshape(64, 49, 96)


def batch_norm(x: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    return F.batch_norm(x, mean, variance.abs()).relu()


CASES: dict[str, tuple[Callable[..., Tensor], list[Any]]] = {
    "embedding": (F.embedding, [ids(30000, 4, 256), (30000, 384)]),
    "index_columns": (lambda x, i: x.index_select(1, i), [ROWS, ids(1024, 512)]),
    "gather_rows": (lambda x, i: x.gather(1, i), [ROWS, ids(1024, 1024, 256)]),
    "scatter_add": (lambda y, i, x: y.scatter_add(1, i, x), [(256, 1000), ids(1000, 256, 500), (256, 500)]),
    "one_hot": (lambda i: F.one_hot(i, 1000).float(), [ids(1000, 512)]),
    "cross_entropy": (F.cross_entropy, [(256, 4000), ids(4000, 256)]),
    "pad_zeros": (lambda x: F.pad(x, (1, 1, 1, 1)), [IMAGE]),
    "pad_reflect": (lambda x: F.pad(x, (3, 3, 3, 3), mode="reflect"), [IMAGE]),
    "pad_replicate": (lambda x: F.pad(x, (2, 2, 2, 2), mode="replicate"), [IMAGE]),
    "pad_circular": (lambda x: F.pad(x, (2, 2, 2, 2), mode="circular"), [IMAGE]),
    "flip": (lambda x: x.flip(-1), [ROWS]),
    "roll": (lambda x: x.roll(5, -1), [ROWS]),
    "repeat": (lambda x: x.repeat(2, 3), [(256, 300)]),
    "repeat_interleave": (lambda x: x.repeat_interleave(4, 1), [(1, 8, 256, 64)]),
    "stack_last": (lambda a, b, c: torch.stack([a, b, c], -1), [(480, 640)] * 3),
    "concat_channels": (lambda a, b: torch.cat([a.relu(), b], 1), [IMAGE, IMAGE]),
    "every_other": (lambda x: x[..., ::2, ::2] * 2, [IMAGE]),
    "to_planes": (lambda x: x.permute(2, 0, 1).contiguous() / 255, [(480, 640, 3)]),
    "pixel_shuffle": (lambda x: F.pixel_shuffle(x, 2), [IMAGE]),
    "pixel_unshuffle": (lambda x: F.pixel_unshuffle(x, 2), [IMAGE]),
    "shuffle_channels": (shuffle_channels, [IMAGE]),
    "shifted_windows": (windows, [(1, 56, 56, 96)]),
    "unfold": (lambda x: F.unfold(x, 3, padding=1), [(1, 16, 56, 56)]),
    "tril": (lambda x: x.tril(), [ROWS]),
    "masked_fill": (lambda x, y: x.masked_fill(y > 0, -1e4), [ROWS, ROWS]),
    "rotate_half": (rotate_half, [(16, 256, 128), (256, 128), (256, 128)]),
    "gated": (gated, [(256, 4096)]),
    "lstm_cell": (lstm_cell, [(128, 2048), (128, 512)]),
    "laplacian": (laplacian, [ROWS]),
    "diff": (lambda x: x[:, 1:] - x[:, :-1], [ROWS]),
    "sum": (lambda x: x.sum(), [(2048, 1024)]),
    "max": (lambda x: x.max(), [(2048, 1024)]),
    "mse": (F.mse_loss, [ROWS, ROWS]),
    "variance": (lambda x: x.var(-1), [ROWS]),
    "argmax_flat": (lambda x: x.argmax(-1), [(1, 128000)]),
    "log_softmax": (lambda x: x.log_softmax(-1), [(64, 32000)]),
    "normalize": (F.normalize, [(4096, 256)]),
    "group_norm": (lambda x: F.group_norm(x, 8), [IMAGE]),
    "batch_norm": (batch_norm, [IMAGE, (32,), (32,)]),
    "cumsum_columns": (lambda x: x.cumsum(0), [ROWS]),
    "cumprod": (lambda x: (1 + x / 1000).cumprod(-1), [ROWS]),
    "argsort": (lambda x: x.argsort(), [(100, 500)]),
    "top_two": (lambda x: x.topk(2).values, [(4096, 64)]),
    "avg_pool": (lambda x: F.avg_pool2d(x, 2), [IMAGE]),
    "avg_pool_padded": (lambda x: F.avg_pool2d(x, 3, 1, 1), [IMAGE]),
    "adaptive_pool": (lambda x: F.adaptive_avg_pool2d(x, 7), [IMAGE]),
    "global_pool": (lambda x: x.mean((2, 3)), [(1, 2048, 7, 7)]),
    "halve_bilinear": (lambda x: F.interpolate(x, size=(224, 224), mode="bilinear"), [(1, 3, 480, 640)]),
    "resize_nearest": (lambda x: F.interpolate(x, size=(150, 170)), [IMAGE]),
    "resize_bicubic": (lambda x: F.interpolate(x, scale_factor=2, mode="bicubic"), [(1, 3, 224, 224)]),
    "grid_sample": (lambda x, g: F.grid_sample(x, g.tanh(), align_corners=False), [(1, 16, 64, 64), (1, 64, 64, 2)]),
    "conv_1d": (lambda x, w: F.conv1d(x, w, padding=2), [(1, 80, 1000), (128, 80, 5)]),
    "conv_causal": (lambda x, w: F.conv1d(F.pad(x, (3, 0)), w, groups=768), [(1, 768, 512), (768, 1, 4)]),
    "conv_grouped": (lambda x, w: F.conv2d(x, w, padding=1, groups=32), [(1, 128, 56, 56), (128, 4, 3, 3)]),
    "conv_dilated": (lambda x, w: F.conv2d(x, w, padding=2, dilation=2), [(1, 64, 56, 56), (64, 64, 3, 3)]),
    "conv_3d": (lambda x, w: F.conv3d(x, w, padding=1), [(1, 16, 16, 32, 32), (32, 16, 3, 3, 3)]),
    "conv_patches": (lambda x, w: F.conv2d(x, w, stride=16), [(1, 3, 224, 224), (384, 3, 16, 16)]),
    "conv_transposed_1d": (lambda x, w: F.conv_transpose1d(x, w, stride=8, padding=4), [(1, 128, 200), (128, 64, 16)]),
    "small_products": (torch.matmul, [(20000, 4, 4), (20000, 4, 4)]),
    "outer": (torch.outer, [(1024,), (1024,)]),
    "softplus": (F.softplus, [ROWS]),
    "power": (lambda x: x.abs() ** 2.2, [ROWS]),
    "atan2": (torch.atan2, [ROWS, ROWS]),
    "remainder": (lambda x: x % 0.7, [ROWS]),
}

WORKLOADS = {name: ("common", function, shapes, None) for name, (function, shapes) in CASES.items()}
