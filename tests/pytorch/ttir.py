"""Writes `ttir.json`: what PyTorch computes for TTIR's ops.

An operand is `sample` as a float, four times that as an integer (its size, if unsigned), or whether it is positive.
Each result is recorded in `f32`, with NaN for an infinity. Of an op with two results, `output` names the one
that is recorded. Of a cache update, the cache is.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import torch
import torch.nn.functional as F
from generate import record, sample, write

TYPES = {
    **{"f32": torch.float32, "f64": torch.float64, "bf16": torch.bfloat16, "f16": torch.float16, "i1": torch.bool},
    **{"i8": torch.int8, "i16": torch.int16, "i32": torch.int32, "si32": torch.int32, "i64": torch.int64},
    "ui8": torch.uint8,
}
CASES = []


def operand(position, shape, element):
    values = sample(position, shape)
    if element == "i1":
        return values > 0
    if "i" in element:
        values = values.abs() * 4 if element[0] == "u" else values * 4
    return values.to(TYPES[element])


def case(op, function, shapes, attributes="", elements="f32", result=None, **more):
    elements = elements.split() if " " in elements else [elements] * len(shapes)
    result = result or elements[0]
    inputs = [operand(position, *pair) for position, pair in enumerate(zip(shapes, elements, strict=True))]
    values = function(*inputs).to(TYPES[result]).float()
    fields = {"op": op, "attributes": attributes, "elements": " ".join(elements), "result": result}
    CASES.append({**fields, **more, **record(shapes, values + (values - values))})


def list32(*items):
    return "[" + ", ".join(f"{item} : i32" for item in items) + "]"


def array(bits, *items):
    return f"array<i{bits}{': ' * bool(items)}{', '.join(map(str, items))}>"


def gelu_gradient(approximate):
    return lambda gradient, x: torch.ops.aten.gelu_backward(gradient, x, approximate=approximate)


def unary():
    row = [[15]]
    in_torch = "abs acos asin asinh atan ceil cos erf erfc exp exp2 expm1 floor frac log log1p logical_not neg"
    for name in f"{in_torch} reciprocal rsqrt sigmoid sign signbit sin sqrt square tan tanh trunc isfinite".split():
        case(name, getattr(torch, name), row)
    for name in ["gelu", "hardsigmoid", "mish", "relu", "relu6", "selu", "silu", "softsign"]:
        case(name, getattr(F, name), row)
    for name in ["abs", "neg", "sign", "ceil", "square", "relu", "bitwise_not", "logical_not"]:
        case(name, getattr(torch, name), row, elements="si32")
        case(name, getattr(torch, name), row, elements="ui8")
    case("cbrt", lambda x: x.sign() * x.abs() ** (1 / 3), row)
    case("relu6", F.relu6, row, elements="i32")
    case("bitwise_not", torch.bitwise_not, row, elements="i1")
    case("exp", torch.exp, [[]], elements="bf16")
    case("sqrt", torch.sqrt, row, elements="i32", result="f32")
    case("leaky_relu", lambda x: F.leaky_relu(x, 0.125), row, "parameter = 0.125 : f32")
    case("clamp_scalar", lambda x: x.clamp(-1, 2.25), row, "min = -1.0 : f32, max = 2.25 : f32")
    case("clamp_scalar", lambda x: x.clamp(0, 5), row, "min = -3 : i32, max = 5 : i32", "ui8")
    case("bitcast_convert", lambda x: x.view(torch.int16), row, elements="f16", result="i16")
    for source, target in [("f32", "si32"), ("f32", "i1"), ("i1", "bf16"), ("i8", "ui8"), ("f16", "bf16")]:
        case("typecast", lambda x: x, row, elements=source, result=target)


def binary():
    shapes = [[2, 1, 3], [4, 1]]
    for name in ["add", "subtract", "multiply", "maximum", "minimum", "logical_and", "logical_or", "logical_xor"]:
        for element in ["f32", "si32", "ui8"]:
            case(name, getattr(torch, name), shapes, elements=element)
    for name in ["div", "remainder", "pow", "atan2"]:
        case(name, getattr(torch, name), shapes)
    for name in ["eq", "ne", "ge", "gt", "le", "lt"]:
        case(name, getattr(torch, name), [[15, 1], [4]], result="i1")
    for name in ["bitwise_and", "bitwise_or", "bitwise_xor"]:
        case(name, getattr(torch, name), shapes, elements="i32")
        case(name, getattr(torch, name), shapes, elements="i1")
    case("gt", torch.gt, shapes, elements="ui8 i8", result="bf16")
    case("add", torch.add, shapes, elements="i1")
    case("add", torch.add, [[3], []], elements="bf16 f64", result="f64")
    case("multiply", torch.multiply, shapes, elements="f16 i1")
    case("div", lambda a, b: torch.div(a, b, rounding_mode="trunc"), shapes, elements="si32")
    case("remainder", torch.remainder, shapes, elements="i32")
    case("pow", torch.pow, shapes, elements="ui8")
    shifts = [[5, 1], [8]]
    case("logical_left_shift", torch.bitwise_left_shift, shifts, elements="i8")
    case("right_shift", torch.bitwise_right_shift, shifts, elements="i8")
    case("logical_right_shift", lambda a, b: a.view(torch.uint8) >> b, shifts, elements="i8 ui8")
    case("gelu_bw", gelu_gradient("none"), [[15]] * 2)
    case("gelu_bw", gelu_gradient("tanh"), [[15]] * 2, 'approximate = "tanh"')
    case("where", torch.where, [[4, 1], [2, 1, 3], [3]], elements="i1 f32 f32", result="f32")
    case("where", lambda c, a, b: torch.where(c != 0, a, b), [[15]] * 3, elements="bf16 si32 si32", result="si32")
    case("clamp_tensor", torch.clamp, [[4, 3], [3], [4, 1]])


def creation():
    def made(op, values, attributes, result="f32"):
        case(op, lambda: values, [], attributes, result=result)

    shape = f"shape = {array(32, 2, 3)}"
    made("zeros", torch.zeros(2, 3), shape)
    made("ones", torch.ones(2, 3), shape, "ui8")
    made("full", torch.full([2, 3], 1.7), f"{shape}, fill_value = 1.7 : f32", "bf16")
    made("full", torch.full([2, 3], -2.7), f"{shape}, fill_value = -2.7 : f32", "si32")
    made("constant", torch.tensor([1.5, -2]), "value = dense<[1.5, -2.0]> : tensor<2xf32>")
    made("constant", torch.tensor([[200, 3]]), "value = dense<[[200, 3]]> : tensor<1x2xui8>", "ui8")
    made("constant", torch.tensor([-7, -7]), "value = dense<-7> : tensor<2xsi32>", "si32")
    bounds = "start = 5 : si64, end = -4 : si64, step = -3 : si64"
    made("arange", torch.arange(5, -4, -3).expand(2, 3), f"{bounds}, arange_dimension = 1", "si32")
    case("get_dimension_size", lambda x: torch.tensor([x.size(1)]), [[2, 3]], "dimension = 1 : i32", result="i32")


def movement():
    cube = [[2, 3, 4]]
    case("reshape", lambda x: x.reshape(4, 1, 6), cube, f"shape = {list32(4, 1, 6)}", "si32")
    case("reshape", lambda x: x.reshape(1, 1), [[]], f"shape = {list32(1, 1)}")
    case("reshape", lambda x: x.reshape([]), [[1]], "shape = []")
    case("reshape", lambda x: x.reshape(3, 0), [[0, 2]], f"shape = {list32(3, 0)}")
    case("squeeze", lambda x: x.squeeze(-2), [[2, 1, 3]], "dim = -2 : si32")
    case("unsqueeze", lambda x: x.unsqueeze(1), [[2, 3]], "dim = 1 : si32")
    case("permute", lambda x: x.permute(2, 0, 1), cube, f"permutation = {array(64, 2, 0, 1)}")
    case("transpose", lambda x: x.transpose(0, -1), cube, "dim0 = 0 : si32, dim1 = -1 : si32", "i1")
    case("rearrange", lambda x: x.permute(1, 2, 0).flatten(1), cube, 'pattern = "b h w -> h (w b)"')
    case("broadcast", lambda x: x.expand(2, 3, 2), [[1, 3, 1]], f"broadcast_dimensions = {array(64, 2, 1, 2)}")
    case("repeat", lambda x: x.repeat(2, 1, 3), [[2, 2, 1]], f"repeat_dimensions = {array(64, 2, 1, 3)}")
    case("repeat_interleave", lambda x: x.repeat_interleave(3, -2), [[2, 3]], "repeats = 3 : ui32, dim = -2 : si32")
    case("concat", lambda *parts: torch.cat(parts, -1), [[2, 3], [2, 0], [2, 1]], "dim = -1 : si32", "ui8")
    cuts = f"begins = {list32(1, -3, 0)}, ends = {list32(2, -1, 4)}, step = {list32(1, 1, 3)}"
    case("slice_static", lambda x: x[1:2, -3:-1, 0:4:3], cube, cuts)
    cuts = f"begins = {list32(7)}, ends = {list32(1)}, step = {list32(-2)}"
    case("slice_static", lambda x: x[torch.arange(7, 1, -2)], [[9]], cuts)
    case("index", lambda x: x[..., 1:-1], cube, "dim = 2 : i32, begin = 1 : i32, end = -1 : i32, step = 1 : i32")
    runs = "dim = 1 : si32, begin = 1 : si32, length = 2 : si32"
    case("index_select", lambda x: x[:, [1, 2, 4, 5, 7]], [[2, 8]], f"{runs}, stride = 3 : si32")
    case("index_select", lambda x: x[:, 1:], [[2, 5]], runs)
    padding = f"padding = {array(32, 1, 0, -1, 2)}, value = 9.0 : f32"
    case("pad", lambda x: F.pad(x, [-1, 2, 1, 0], value=9), [[2, 3]], padding)
    case("pad", lambda x: F.pad(x, [-1, 2, 1, 0], value=9), [[0, 3]], padding, "si32")
    case("reverse", lambda x: x.flip(0, 2), cube, f"dimensions = {array(64, 2, 0)}")
    case("embedding", lambda ids, table: F.embedding(ids.long(), table), [[2, 3], [15, 2]], "", "ui8 bf16", "bf16")


def reductions():
    cube = [[2, 3, 4]]
    functions = {"sum": torch.sum, "mean": torch.mean, "max": torch.amax, "min": torch.amin}
    for name, function in {**functions, "reduce_and": torch.all, "reduce_or": torch.any}.items():
        element = "f32" if name in functions else "i1"
        for dims, keep in [([-1], False), ([2, 0], True)]:
            attributes = f"dim_arg = {list32(*dims)}, keep_dim = {str(keep).lower()}"
            case(name, lambda x, f=function, d=dims, k=keep: f(x, d, k), cube, attributes, element)
        case(name, function, cube, "keep_dim = false", element)
    along = f"dim_arg = {list32(1)}, keep_dim = false"
    case("sum", lambda x: x.sum(1), [[2, 700]], along, "bf16")
    case("sum", lambda x: x.sum(1), [[2, 0]], along)
    case("sum", lambda x: x.sum(1), [[3, 2]], along, "i1")
    case("sum", lambda x: x.sum().reshape(1), cube, "keep_dim = false", "si32")
    case("max", lambda x: x.amax(1), cube, along, "ui8")
    case("prod", lambda x: x.prod(1), cube, along)
    case("argmax", lambda x: x.argmax(1), [[3, 40]], along, result="i32")
    case("argmax", torch.argmax, cube, "keep_dim = false", result="si32")
    both = f"dim_arg = {list32(2, 0)}, keep_dim = true"
    case("argmax", lambda x: x.transpose(0, 1).flatten(1).argmax(1).reshape(1, 3, 1), cube, both, result="i64")


def products():
    for shapes in [[[2, 3], [3, 4]], [[2, 1, 2, 3], [3, 3, 2]], [[3], [2, 3, 4]], [[2, 2, 3], [3]], [[3], [3]]]:
        case("matmul", torch.matmul, shapes)
    case("matmul", torch.matmul, [[2, 300], [300, 2]], elements="bf16")
    case("matmul", torch.matmul, [[2, 3], [3, 4]], elements="si32")
    case("matmul", lambda a, b: a.mT @ b, [[2, 3, 2], [3, 4]], "transpose_a = true")
    case("linear", F.linear, [[2, 2, 3], [4, 3], [4]], "transpose_b = true")
    case("linear", torch.matmul, [[2, 3], [3, 4]])
    for equation, shapes, axes in [
        ("kbim,nkbi->bmn", [[3, 2, 2, 4], [2, 3, 2, 2]], [[1], [0, 2], [2], [1, 3]]),
        ("ab,bca->bac", [[2, 3], [3, 4, 2]], [[1, 0], [], [0, 2], []]),
    ]:
        names = ["batch_dims_lhs", "contract_dims_lhs", "batch_dims_rhs", "contract_dims_rhs"]
        attributes = ", ".join(f"{name} = {array(64, *dims)}" for name, dims in zip(names, axes, strict=True))
        case("dot_general", lambda a, b, e=equation: torch.einsum(e, a, b), shapes, attributes)


def channels_last(function):
    return lambda x, *rest: function(x.permute(0, 3, 1, 2), *rest).permute(0, 2, 3, 1)


def layers():
    cube, norm = [2, 3, 4], f"normalized_shape = {array(64, 3, 4)}, epsilon = 0.5 : f32, operandSegmentSizes = "
    case("softmax", lambda x: x.softmax(-2), [cube], "dimension = -2 : si32")
    case("softmax", lambda x: x.softmax(0), [[9]], "dimension = 0 : si32", "bf16")
    shapes = [cube, [3, 4], [3, 4]]
    case("layer_norm", lambda x, w, b: F.layer_norm(x, [3, 4], w, b, 0.5), shapes, norm + array(32, 1, 1, 1))
    case("layer_norm", lambda x, b: F.layer_norm(x, [3, 4], None, b, 0.5), shapes[:2], norm + array(32, 1, 0, 1))
    case("rms_norm", lambda x, w: F.rms_norm(x, [3, 4], w, 0.5), shapes[:2], norm + array(32, 1, 1, 0))
    case(
        "batch_norm_inference",
        lambda x, scale, offset, mean, variance: F.batch_norm(x, mean, variance, scale, offset, eps=4.0),
        [cube] + 4 * [[3]],
        "epsilon = 4.0 : f32, dimension = 1 : i32",
    )
    window = f"stride = {array(32, 2, 1)}, dilation = {array(32, 1, 2)}, padding = {array(32, 1, 0, 2, 1)}"
    case(
        "conv2d",
        channels_last(lambda x, w, b: F.conv2d(F.pad(x, [0, 1, 1, 2]), w, b.flatten(), (2, 1), 0, (1, 2), 2)),
        [[1, 4, 4, 4], [6, 2, 3, 2], [1, 1, 1, 6]],
        f"{window}, groups = 2 : i32",
    )
    window = "stride = 2 : i32, dilation = 1 : i32, padding = 1 : i32"
    first = "batch_dim = 0, channel_dim = 1, height_dim = 2, width_dim = 3"
    shapes = [[2, 2, 4, 5], [2, 2, 3, 3]]
    case("conv2d", lambda x, w: F.conv2d(x, w, None, 2, 1), shapes, f"{window}, groups = 1 : i32, {first}")
    for ceil in [False, True]:
        pool = channels_last(lambda x, ceil=ceil: F.max_pool2d(x, 3, 2, 1, ceil_mode=ceil))
        case("max_pool2d", pool, [[1, 4, 6, 2]], f"{window}, kernel = 3 : i32, ceil_mode = {str(ceil).lower()}")


def pair_case(
    op: str, function: Callable[..., Any], shapes: list[list[int]], attributes: str, element: str = "f32"
) -> None:
    """An op that gives values and their positions."""
    for output, result in enumerate([element, "si32"]):
        more = {"results": f"{element} si32", "output": output}
        case(op, lambda x, output=output: function(x)[output], shapes, attributes, element, result, **more)


def extensions() -> None:
    case("gelu", lambda x: F.gelu(x, approximate="tanh"), [[15]], 'approximate = "tanh"')
    case("selu", lambda x: 3 * F.elu(x, 0.5), [[15]], "scale = 3.0 : f32, alpha = 0.5 : f32")
    flattened = "flattened_compat_info = #ttir<flattened_compat batch_size = 2, input_height = 4, input_width = 5>"
    window = f"stride = 2 : i32, dilation = 1 : i32, padding = 1 : i32, {flattened}"

    def in_a_row(function: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
        return lambda x, *rest: channels_last(function)(x.reshape(2, 4, 5, 2), *rest).flatten(0, 2)[None, None]

    row = [1, 1, 40, 2]
    case("conv2d", in_a_row(lambda x, w: F.conv2d(x, w, None, 2, 1)), [row, [3, 2, 3, 3]], f"{window}, groups = 1")
    for name, size in product(["max_pool2d", "avg_pool2d"], [2, 3]):
        pool = partial(getattr(F, name), kernel_size=size, stride=2, padding=1, ceil_mode=True)
        case(name, in_a_row(pool), [row], f"{window}, kernel = {size} : i32, ceil_mode = true")


def poolings() -> None:
    image = [[2, 6, 5, 2]]
    for ceil, counts, padding in product([False, True], [False, True], [(0, 0), (1, 1), (0, 1)]):
        window = f"kernel = {array(32, 3, 2)}, stride = 2 : i32, dilation = 1 : i32, padding = {array(32, *padding)}"
        flags = f"ceil_mode = {ceil}, count_include_pad = {counts}".lower()
        options = {"stride": 2, "padding": padding, "ceil_mode": ceil, "count_include_pad": counts}
        pool = channels_last(partial(F.avg_pool2d, kernel_size=(3, 2), **options))
        case("avg_pool2d", pool, image, f"{window}, {flags}")
    # PyTorch has no dilated mean, but it has the windows.
    spread = channels_last(lambda x: F.unfold(x, 2, dilation=2).reshape(2, 2, 4, 4, 3).mean(2))
    case("avg_pool2d", spread, image, "kernel = 2, stride = 1, dilation = 2, padding = 0, ceil_mode = false", "bf16")
    case("global_avg_pool2d", channels_last(lambda x: F.adaptive_avg_pool2d(x, 1)), image)
    for ceil, element in [(False, "f32"), (True, "bf16"), (True, "ui8")]:
        window = f"kernel = 3, stride = 2, dilation = {array(32, 1, 2)}, padding = 1, ceil_mode = {str(ceil).lower()}"

        def both(x: torch.Tensor, ceil: bool = ceil) -> list[torch.Tensor]:
            results = F.max_pool2d(x.permute(0, 3, 1, 2).float(), 3, 2, 1, (1, 2), ceil, True)
            return [result.permute(0, 2, 3, 1) for result in results]

        pair_case("max_pool2d_with_indices", both, [[1, 6, 8, 2]], window, element)


def sequences() -> None:
    for dim, element in [(0, "f32"), (-1, "si32"), (1, "ui8")]:
        case("cumsum", partial(torch.cumsum, dim=dim), [[2, 3, 4]], f"dim = {dim}", element)
        case("cumprod", partial(torch.cumprod, dim=dim), [[2, 3, 2]], f"dim = {dim}", element)
    case("cumsum", lambda x: x.float().cumsum(0), [[90]], "dim = 0", "bf16")
    case("cumsum", lambda x: x.cumsum(0), [[9]], "dim = 0", "i1", "si32")
    case("cumsum", lambda x: x.cumsum(0), [[]], "dim = 0")
    for dim, descending, element in [(-1, False, "f32"), (0, True, "bf16"), (1, True, "ui8"), (1, False, "i1")]:
        attributes = f"dim = {dim} : si32, descending = {str(descending).lower()}, stable = true"
        sort = partial(torch.sort, dim=dim, descending=descending, stable=True)
        pair_case("sort", sort, [[3, 11]], attributes, element)
    for dim, largest, element in [(-1, True, "f32"), (0, False, "si32")]:
        attributes = f"k = 2 : i32, dim = {dim} : i32, largest = {str(largest).lower()}, sorted = true"
        pair_case("topk", partial(torch.topk, k=2, dim=dim, largest=largest), [[3, 5]], attributes, element)
    shapes = [[3, 15], [2, 9], [3, 10]]
    plain = "dim = 1 : i32, scatter_reduce_type = #ttcore.reduce_type<invalid>"
    case("scatter", lambda x, at, new: x.scatter(1, at.long(), new), shapes, plain, "f32 ui8 f32")
    for kind, element in [("sum", "f32"), ("prod", "si32"), ("max", "ui8"), ("min", "f32")]:

        def combined(x: torch.Tensor, at: torch.Tensor, new: torch.Tensor, kind: str = kind) -> torch.Tensor:
            return x.scatter_reduce(0, at.long(), new, {"max": "amax", "min": "amin"}.get(kind, kind))

        attributes = f"dim = -2 : i32, scatter_reduce_type = #ttcore.reduce_type<{kind}>"
        case("scatter", combined, [[15, 2], [9, 2], [9, 2]], attributes, f"{element} ui8 {element}")


def caches() -> None:
    def update(op: str, place: Callable[..., Any], shapes: list[list[int]], attributes: str, element: str) -> None:
        """`place` gives the subscripts of the cache, and what is stored there."""

        def written(cache: torch.Tensor, new: torch.Tensor, *positions: torch.Tensor) -> torch.Tensor:
            at, values = place(new, *(each.long() for each in positions))
            cache[at] = values
            return cache

        elements = " ".join([element] * 2 + ["ui8"] * (len(shapes) - 2))
        case(op, written, shapes, attributes, elements, results="")

    cache, users, every = [3, 2, 15, 2], torch.arange(3), slice(None)
    shapes, offset = [[3, 2, 4, 2], [1, 2, 3, 2]], "batch_offset = 1"
    update("fill_cache", lambda x: ((1, every, slice(3)), x[0]), shapes, offset, "si32")
    shapes = [cache, [1, 2, 4, 2], [1]]
    update("update_cache", lambda x, at: ((users, every, at), x[0].transpose(0, 1)[1:]), shapes, offset, "bf16")
    shapes = [cache, [1, 3, 2, 2], [3]]
    update("update_cache", lambda x, at: ((users, every, at), x[0]), shapes, "batch_offset = 0", "f32")
    update("paged_update_cache", lambda x, at: ((users, every, at), x[0]), shapes, "", "si32")
    shapes = [[1, 2, 15, 2], [1, 3, 4, 2], [3]]
    update("paged_update_cache", lambda x, at: ((0 * at, every, at), x[0, :, :2]), shapes, "share_cache = true", "f32")
    pages, rows = [15, 2, 4, 1], torch.arange(6)
    shapes = [pages, [1, 3, 2, 1], [3], [3, 4]]
    update("paged_update_cache", lambda x, at, table: ((table[users, at // 4], every, at % 4), x[0]), shapes, "", "f32")
    shapes = [pages, [1, 2, 6, 1], [15, 2], [1]]

    def fill(x: torch.Tensor, table: torch.Tensor, user: torch.Tensor) -> Any:
        return (table[user, rows // 4], every, rows % 4), x[0].transpose(0, 1)

    update("paged_fill_cache", fill, shapes, "", "f32")


if __name__ == "__main__":
    for group in [
        unary,
        binary,
        creation,
        movement,
        reductions,
        products,
        layers,
        extensions,
        poolings,
        sequences,
        caches,
    ]:
        group()
    write("ttir.json", CASES)
