#!/usr/bin/env python3
"""Time launches from Python, and compare the Triton examples with what an H100 recorded.

PYTHONPATH=build/python bench/python_package.py
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import lanewise
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "examples/triton"), str(ROOT / "tools")]


def median_seconds(call: Callable[[], object], runs: int) -> float:
    call()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_launches() -> None:
    from kernels import vector_add

    saxpy = lanewise.load(ROOT / "tests/python/kernels.cu")["saxpy"]
    x, y = np.ones((2, 1 << 24), np.float32)
    small = median_seconds(lambda: saxpy(4, 256, y, x, 2, 1024), 300)
    large = median_seconds(lambda: saxpy(x.size // 256, 256, y, x, 2, x.size), 5)
    triton = median_seconds(lambda: lanewise.run_triton(vector_add, (1,), x, y, y, 1024, BLOCK=1024), 300)
    print(f"saxpy, 1,024 elements: {small * 1e3:.2f} ms; 16 M elements: {large * 1e3:.0f} ms")
    print(f"Triton vector add, 1,024 elements: {triton * 1e3:.2f} ms")


def compare_with_h100() -> None:
    from score import EXACT
    from workloads import workloads

    recorded = json.loads((ROOT / "tests/python/triton.h100.json").read_text())["launches"]
    for name, make in workloads(lanewise.tensor_descriptor).items():
        work, truth = make(lambda array: array), recorded[name]["metrics"]
        start = time.perf_counter()
        launch = lanewise.run_triton(work.kernel, work.grid, *work.arguments, **work.options)
        seconds, metrics = time.perf_counter() - start, launch.metrics
        wrong = [
            f"{metric} {metrics[metric]:.0f} != {value}"
            for metric, value in truth.items()
            if EXACT.match(metric) and abs(metrics[metric] - value) > 0.011
        ]
        measured = truth["gpu__time_duration.sum"]
        print(
            f"{name:28} {launch.nanoseconds / 1e3:6.1f} us, measured {measured / 1e3:6.1f} "
            f"({launch.nanoseconds / measured - 1:+4.0%}); took {seconds:.2f} s; "
            f"result {'right' if np.allclose(work.result, work.expected(), 2e-3, 2e-3) else 'WRONG'}; "
            f"counters {'; '.join(wrong) or 'exact'}"
        )


if __name__ == "__main__":
    time_launches()
    compare_with_h100()
