"""Times a call, and sums up ratios."""

import math
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from exports import Array

Timed: TypeAlias = tuple[Array, float]


def fastest_ms(call: Callable[[], Any]) -> Timed:
    """The result of `call`, and its least time over half a second after one warm-up."""
    times: list[float] = []
    result, deadline = call(), time.perf_counter() + 0.5
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return np.asarray(result), 1e3 * min(times)


def geomean(ratios: list[float]) -> float:
    return round(math.pow(math.prod(ratios), 1 / len(ratios)), 2)
