"""Other ops and shapes than those of workloads.py, in the same form. A shape may end with its type."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor


def bottleneck(x: Tensor, narrow: Tensor, bias: Tensor, wide: Tensor) -> Tensor:
    return F.relu(F.conv2d(F.relu(F.conv2d(x, narrow, bias, padding=1)), wide) + x)


def masked_attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    return (q @ k.transpose(-1, -2) / 9 + mask).softmax(-1) @ v


def half_linear(x: Tensor, w: Tensor) -> Tensor:
    wide = torch.promote_types(x.dtype, torch.float32)
    return F.linear(x.to(wide), w.to(wide)).to(x.dtype)


def nearest(x: Tensor, centres: Tensor) -> Tensor:
    return ((x[:, None] - centres[None]) ** 2).sum(-1).argmin(-1)


def chebyshev(a: Tensor, b: Tensor) -> Tensor:
    return (a[:, None] - b[None]).abs().amax(-1)


def log_matmul(a: Tensor, b: Tensor) -> Tensor:
    return (a[:, :, None] + b[None]).logsumexp(1)


def gravity(x: Tensor, mass: Tensor) -> Tensor:
    apart = x[None] - x[:, None]
    pull = torch.rsqrt((apart * apart).sum(-1) + 0.1) ** 3 * mass
    return (apart * pull[..., None]).sum(1)


Shape = tuple[int | torch.dtype, ...]
WORKLOADS: dict[str, tuple[str, Callable[..., Tensor], list[Shape], int | None]] = {
    "linear": ("library", F.linear, [(384, 768), (3072, 768), (3072,)], 2 * 384 * 768 * 3072),
    "transposed_left": ("library", lambda a, b: a.T @ b, [(2048, 512), (2048, 640)], 2 * 2048 * 512 * 640),
    "few_rows": ("library", F.linear, [(8, 2048), (4096, 2048)], 2 * 8 * 2048 * 4096),
    "few_columns": ("library", torch.matmul, [(8192, 512), (512, 6)], 2 * 8192 * 512 * 6),
    "vector_matrix": ("library", torch.matmul, [(1, 2048), (2048, 1536)], 2 * 2048 * 1536),
    "matmul_f64": (
        "library",
        torch.matmul,
        [(600, 700, torch.float64), (700, 500, torch.float64)],
        2 * 600 * 700 * 500,
    ),
    "matmul_i8": ("library", lambda a, b: a.int() @ b.int(), [(256, 1024, torch.int8), (1024, 512, torch.int8)], 2**28),
    "linear_f16": ("library", half_linear, [(128, 1024, torch.float16), (1024, 1024, torch.float16)], 2**28),
    "strided_conv": (
        "library",
        lambda x, w: F.conv2d(x, w, stride=2, padding=3),
        [(1, 3, 224, 224), (64, 3, 7, 7)],
        2 * 112**2 * 64 * 147,
    ),
    "small_conv": (
        "library",
        lambda x, w: F.conv2d(x, w, padding=1),
        [(2, 256, 14, 14), (256, 256, 3, 3)],
        4 * 14**2 * 256**2 * 9,
    ),
    "depthwise_conv": (
        "library",
        lambda x, w: F.conv2d(x, w, padding=1, groups=144),
        [(1, 144, 56, 56), (144, 1, 3, 3)],
        2 * 56**2 * 144 * 9,
    ),
    "max_pool": ("library", lambda x: F.max_pool2d(x, 3, 2), [(1, 64, 113, 113)], None),
    "column_sum": ("library", lambda x: x.sum(0), [(4096, 768)], None),
    "column_softmax": ("library", lambda x: x.softmax(0), [(512, 2048)], None),
    "short_softmax": ("library", lambda x: x.log_softmax(-1), [(65536, 10)], None),
    "transpose": ("library", lambda x: x.T.contiguous(), [(1000, 1200)], None),
    "layer_norm": ("library", lambda x, g, b: F.layer_norm(x, (768,), g, b), [(4, 197, 768), (768,), (768,)], None),
    "bottleneck": ("composite", bottleneck, [(1, 128, 28, 28), (64, 128, 3, 3), (64,), (128, 64, 1, 1)], None),
    "masked_attention": ("composite", masked_attention, [(2, 6, 577, 80)] * 3 + [(577, 577)], 4 * 12 * 577**2 * 80),
    "nearest": ("custom", nearest, [(4096, 32), (256, 32)], 3 * 4096 * 256 * 32),
    "chebyshev": ("custom", chebyshev, [(600, 96), (500, 96)], 3 * 600 * 500 * 96),
    "log_matmul": ("custom", log_matmul, [(192, 200), (200, 256)], None),
    "gravity": ("custom", gravity, [(2048, 3), (2048,)], None),
}
