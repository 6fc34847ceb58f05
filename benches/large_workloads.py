"""Workloads whose operands do not fit the caches, in the form of workloads.py."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

WORKLOADS: dict[str, tuple[str, Callable[..., Tensor], list[tuple[int, ...]], int | None]] = {
    "large_matmul": ("library", torch.matmul, [(2304, 4096), (4096, 2304)], 2 * 2304**2 * 4096),
    "large_decode": ("library", F.linear, [(1, 4096), (11008, 4096)], 2 * 4096 * 11008),
    "large_batches": ("library", torch.matmul, [(8192, 48, 32), (8192, 32, 48)], 2 * 8192 * 48 * 32 * 48),
    "large_conv": ("library", F.conv2d, [(8, 64, 114, 114), (96, 64, 3, 3)], 2 * 8 * 112**2 * 96 * 64 * 9),
    "large_softmax": ("library", lambda x: x.softmax(-1), [(512, 50257)], None),
    "large_column_softmax": ("library", lambda x: x.softmax(0), [(4096, 4096)], None),
    "large_layer_norm": (
        "library",
        lambda x, g, b: F.layer_norm(x, (4096,), g, b),
        [(8192, 4096), (4096,), (4096,)],
        None,
    ),
    "large_transpose": ("library", lambda x: x.T.contiguous(), [(4096, 4096)], None),
    "large_permute": ("library", lambda x: x.permute(0, 2, 3, 1).contiguous(), [(16, 96, 112, 112)], None),
    "large_sum": ("library", lambda x: x.sum().reshape(1), [(30_000_000,)], None),
    "large_argmax": ("library", lambda x: x.argmax(-1), [(512, 50257)], None),
    "large_cumsum": ("library", lambda x: x.cumsum(-1), [(2048, 4096)], None),
    "large_concat": ("library", lambda a, b: torch.cat([a, b], -1), [(4096, 2048)] * 2, None),
    "large_upsample": ("library", lambda x: F.interpolate(x, scale_factor=2), [(4, 64, 128, 128)], None),
    "large_pool": ("library", lambda x: F.avg_pool2d(x, 2), [(16, 64, 128, 128)], None),
    "large_gated_gelu": ("composite", lambda a, b: F.gelu(a) * b, [(4096, 4096)] * 2, None),
}
