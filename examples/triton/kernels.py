"""Triton kernels of the kinds that machine learning runs most."""

import triton
import triton.language as tl


@triton.jit
def vector_add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = i < n
    tl.store(out + i, tl.load(x + i, mask=inside) + tl.load(y + i, mask=inside), mask=inside)


@triton.jit
def softmax(x, out, columns, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * columns + column
    row = tl.load(x + at, mask=column < columns, other=-float("inf"))
    weights = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + at, weights / tl.sum(weights, axis=0), mask=column < columns)


@triton.jit
def layer_norm(x, gain, bias, out, columns, epsilon, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    inside = column < columns
    at = tl.program_id(0) * columns + column
    row = tl.load(x + at, mask=inside, other=0.0).to(tl.float32)
    centred = tl.where(inside, row - tl.sum(row, axis=0) / columns, 0.0)
    normal = centred / tl.sqrt(tl.sum(centred * centred, axis=0) / columns + epsilon)
    tl.store(out + at, normal * tl.load(gain + column, mask=inside) + tl.load(bias + column, mask=inside), mask=inside)


@triton.jit
def matmul(a, b, c, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(1) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(0) * TILE + tl.arange(0, TILE)
    inner = tl.arange(0, DEPTH)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, DEPTH):
        left = tl.load(a + rows[:, None] * k + (start + inner)[None, :])
        right = tl.load(b + (start + inner)[:, None] * n + columns[None, :])
        total = tl.dot(left, right, total)
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16))


@triton.jit
def matmul_by_descriptors(a, b, c, k, TILE: tl.constexpr, DEPTH: tl.constexpr):
    row, column = tl.program_id(1) * TILE, tl.program_id(0) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, DEPTH):
        total = tl.dot(a.load([row, start]), b.load([start, column]), total)
    c.store([row, column], total.to(tl.float16))


@triton.jit
def attention(q, k, v, out, length, scale, QUERIES: tl.constexpr, KEYS: tl.constexpr, HEAD: tl.constexpr):
    """Softmax of q k^T, times v, in one pass over the keys."""
    head = tl.program_id(1) * length * HEAD + tl.arange(0, HEAD)[None, :]
    own = head + (tl.program_id(0) * QUERIES + tl.arange(0, QUERIES))[:, None] * HEAD
    queries = tl.load(q + own)
    largest = tl.full((QUERIES,), -float("inf"), tl.float32)
    weight_sum = tl.zeros((QUERIES,), tl.float32)
    total = tl.zeros((QUERIES, HEAD), tl.float32)
    for start in range(0, length, KEYS):
        at = head + (start + tl.arange(0, KEYS))[:, None] * HEAD
        scores = tl.dot(queries, tl.trans(tl.load(k + at))) * scale
        new_largest = tl.maximum(largest, tl.max(scores, axis=1))
        weights = tl.exp(scores - new_largest[:, None])
        shrink = tl.exp(largest - new_largest)
        weight_sum = weight_sum * shrink + tl.sum(weights, axis=1)
        total = tl.dot(weights.to(tl.float16), tl.load(v + at), total * shrink[:, None])
        largest = new_largest
    tl.store(out + own, (total / weight_sum[:, None]).to(tl.float16))
