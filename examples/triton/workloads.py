"""A small and a large launch of each kernel, with what NumPy makes of the same input."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import kernels
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# Turns a NumPy array into what the kernel is given: a tensor on the GPU, or the array itself.
Place = Callable[[Array], Any]


@dataclass
class Workload:
    kernel: Any
    grid: tuple[int, ...]
    arguments: tuple[Any, ...]
    options: dict[str, int]
    result: Any
    expected: Callable[[], Array]


def random(dtype: type, *shape: int) -> Array:
    return np.random.default_rng(shape).standard_normal(shape, np.float32).astype(dtype)


def softmax_of(x: Array) -> Array:
    weights: Array = np.exp(x - x.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    return weights


def vector_add(n: int, place: Place) -> Workload:
    x, y = random(np.float32, 2, n)
    out = place(np.zeros_like(x))
    arguments = (place(x), place(y), out, n)
    return Workload(kernels.vector_add, (-(-n // 1024),), arguments, {"BLOCK": 1024}, out, lambda: x + y)


def softmax(rows: int, columns: int, place: Place) -> Workload:
    x = random(np.float32, rows, columns)
    out = place(np.zeros_like(x))
    return Workload(kernels.softmax, (rows,), (place(x), out, columns), {"BLOCK": 1024}, out, lambda: softmax_of(x))


def layer_norm(rows: int, columns: int, place: Place) -> Workload:
    x, (gain, bias) = random(np.float16, rows, columns), random(np.float16, 2, columns)
    out = place(np.zeros_like(x))

    def expected() -> Array:
        wide = x.astype(np.float32)
        normal = (wide - wide.mean(1, keepdims=True)) / np.sqrt(wide.var(1, keepdims=True) + 1e-5)
        return np.asarray(normal * gain + bias)

    arguments = (place(x), place(gain), place(bias), out, columns, 1e-5)
    return Workload(kernels.layer_norm, (rows,), arguments, {"BLOCK": 2048, "num_warps": 8}, out, expected)


def matmul(n: int, k: int, place: Place, descriptor: Callable[[Any, list[int]], Any] | None = None) -> Workload:
    a, b = random(np.float16, n, k), random(np.float16, k, n)
    out = place(np.zeros((n, n), np.float16))
    kernel, arguments = kernels.matmul, (place(a), place(b), out, n, k)
    if descriptor:
        tiles = descriptor(place(a), [128, 64]), descriptor(place(b), [64, 128]), descriptor(out, [128, 128])
        kernel, arguments = kernels.matmul_by_descriptors, (*tiles, k)
    options = {"TILE": 128, "DEPTH": 64, "num_warps": 8, "num_stages": 3}
    return Workload(kernel, (n // 128, n // 128), arguments, options, out, lambda: a.astype("f") @ b.astype("f"))


def attention(heads: int, length: int, place: Place) -> Workload:
    q, k, v = random(np.float16, 3, heads, length, 64)
    out = place(np.zeros_like(q))

    def expected() -> Array:
        return softmax_of(q.astype("f") @ k.astype("f").swapaxes(1, 2) / 8) @ v.astype("f")

    arguments = (place(q), place(k), place(v), out, length, 1 / 8)
    options = {"QUERIES": 128, "KEYS": 64, "HEAD": 64, "num_warps": 8, "num_stages": 3}
    return Workload(kernels.attention, (length // 128, heads), arguments, options, out, expected)


def workloads(descriptor: Callable[[Any, list[int]], Any]) -> dict[str, Callable[[Place], Workload]]:
    return {
        "vector_add-small": partial(vector_add, 50_000),
        "vector_add-large": partial(vector_add, 1 << 24),
        "softmax-small": partial(softmax, 64, 781),
        "softmax-large": partial(softmax, 8192, 1024),
        "layer_norm-small": partial(layer_norm, 64, 1600),
        "layer_norm-large": partial(layer_norm, 8192, 2048),
        "matmul-small": partial(matmul, 256, 256),
        "matmul-large": partial(matmul, 2048, 1024),
        "matmul_by_descriptors-small": partial(matmul, 256, 256, descriptor=descriptor),
        "matmul_by_descriptors-large": partial(matmul, 2048, 1024, descriptor=descriptor),
        "attention-small": partial(attention, 2, 256),
        "attention-large": partial(attention, 32, 1024),
    }
