"""The pipelines of images/pipelines.rs in Halide, whose first coordinate is the last dimension of an array."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import halide as hl

HEIGHT, WIDTH = 1080, 1920
SMALL_HEIGHT, SMALL_WIDTH = 720, 1280
c, w, h = hl.Var("c"), hl.Var("w"), hl.Var("h")


def stage(coordinates: list[Any], value: Any) -> Any:
    func = hl.Func()
    func[tuple(coordinates)] = value
    return func


def clamped(func: Any, *outer: int) -> Any:
    """`func` with its edge pixels repeated, as `clamped` reads a temporary."""
    return hl.BoundaryConditions.repeat_edge(func, [hl.Range(0, size) for size in (*outer, WIDTH, HEIGHT)])


def binomial(tap: Callable[[int], Any]) -> Any:
    return tap(-2) + 4 * tap(-1) + 6 * tap(0) + 4 * tap(1) + tap(2)


def soft_u8(x: Any) -> Any:
    edge = clamped(x, 3)
    tall = stage([c, w, h], binomial(lambda i: hl.u16(edge[c, w, h + i])))
    return (binomial(lambda j: tall[c, w + j, h]) + 128) >> 8


def soft_f32(x: Any) -> Any:
    edge = clamped(x)
    tall = stage([w, h], binomial(lambda i: edge[w, h + i]))
    return binomial(lambda j: tall[w + j, h]) / 256


def blur_u8(x: Any) -> Any:
    return stage([c, w, h], hl.u8(soft_u8(x)))


def blur_f32(x: Any) -> Any:
    return stage([w, h], soft_f32(x))


def unsharp_u8(x: Any) -> Any:
    return stage([c, w, h], hl.u8_sat(2 * hl.i16(x[c, w, h]) - hl.i16(soft_u8(x))))


def unsharp_f32(x: Any) -> Any:
    grey = stage([w, h], hl.f32(0.299) * x[w, h, 0] + hl.f32(0.587) * x[w, h, 1] + hl.f32(0.114) * x[w, h, 2])
    gain = stage([w, h], (2 * grey[w, h] - soft_f32(grey)) / grey[w, h])
    return stage([w, h, c], gain[w, h] * x[w, h, c])


def harris(x: Any) -> Any:
    def smooth(tap: Callable[[int], Any]) -> Any:
        return tap(-1) + 2 * tap(0) + tap(1)

    def window(left: Any, right: Any) -> Any:
        product = stage([w, h], left[w, h] * right[w, h])
        first, *rest = (product[w + j, h + i] for i in (-1, 0, 1) for j in (-1, 0, 1))
        return stage([w, h], sum(rest, first))[w, h]

    edge = stage([w, h], hl.f32(clamped(x)[w, h]))
    dx = clamped(stage([w, h], smooth(lambda i: edge[w + 1, h + i] - edge[w - 1, h + i])))
    dy = clamped(stage([w, h], smooth(lambda j: edge[w + j, h + 1] - edge[w + j, h - 1])))
    xx, xy, yy = window(dx, dx), window(dx, dy), window(dy, dy)
    return stage([w, h], xx * yy - xy * xy - hl.f32(0.04) * (xx + yy) * (xx + yy))


def bilinear(pixel: Callable[[Any, Any], Any]) -> Any:
    row = (h + hl.f32(0.5)) * hl.f32(HEIGHT / SMALL_HEIGHT) - hl.f32(0.5)
    column = (w + hl.f32(0.5)) * hl.f32(WIDTH / SMALL_WIDTH) - hl.f32(0.5)
    top, left = hl.i32(hl.floor(row)), hl.i32(hl.floor(column))
    down, right = row - hl.floor(row), column - hl.floor(column)
    upper, lower = (pixel(left, top + i) * (1 - right) + pixel(left + 1, top + i) * right for i in (0, 1))
    return upper * (1 - down) + lower * down


def resize_u8(x: Any) -> Any:
    edge = clamped(x, 3)
    return stage([c, w, h], hl.u8(bilinear(lambda column, row: hl.f32(edge[c, column, row])) + hl.f32(0.5)))


def resize_f32(x: Any) -> Any:
    edge = clamped(x)
    return stage([w, h], bilinear(lambda column, row: edge[column, row]))


def median(x: Any) -> Any:
    def between(first: Any, second: Any, third: Any) -> Any:
        return hl.max(hl.min(first, second), hl.min(hl.max(first, second), third))

    def across(func: Any) -> list[Any]:
        return [func[w + j, h] for j in (-1, 0, 1)]

    edge = clamped(x)
    column = [edge[w, h + i] for i in (-1, 0, 1)]
    low, middle, high = (stage([w, h], pick(*column)) for pick in (hl.min, between, hl.max))
    return stage([w, h], between(hl.max(*across(low)), between(*across(middle)), hl.min(*across(high))))


@dataclass(frozen=True)
class Workload:
    define: Callable[[Any], Any]
    element: str
    shape: tuple[int, ...]
    result_shape: tuple[int, ...]


GREY, COLOUR, PLANES = (HEIGHT, WIDTH), (HEIGHT, WIDTH, 3), (3, HEIGHT, WIDTH)
WORKLOADS = {
    "blur_u8": Workload(blur_u8, "uint8", COLOUR, COLOUR),
    "blur_f32": Workload(blur_f32, "float32", GREY, GREY),
    "unsharp_u8": Workload(unsharp_u8, "uint8", COLOUR, COLOUR),
    "unsharp_f32": Workload(unsharp_f32, "float32", PLANES, PLANES),
    "harris_u8": Workload(harris, "uint8", GREY, GREY),
    "harris_f32": Workload(harris, "float32", GREY, GREY),
    "resize_u8": Workload(resize_u8, "uint8", COLOUR, (SMALL_HEIGHT, SMALL_WIDTH, 3)),
    "resize_f32": Workload(resize_f32, "float32", GREY, (SMALL_HEIGHT, SMALL_WIDTH)),
    "median_u8": Workload(median, "uint8", GREY, GREY),
    "median_f32": Workload(median, "float32", GREY, GREY),
}
