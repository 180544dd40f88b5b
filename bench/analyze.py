#!/usr/bin/env python3
"""Measures `lanewise analyze`. Run it from the project's root.

analyze.py speed       the time of each kind of input
analyze.py counters    sampled counters on made-up data, against those recorded on an H100
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, "tools")
from score import EXACT, LANEWISE

CORPUS = Path("tests/programs/corpus")
KERNELS = "tests/analyze/kernels.cu"
FLOAT_ADD = "add(float const*, float const*, float*, unsigned int)"
LISTING = Path("tests/listings/hopper_blackwell_fatbin_cuobjdump.sass")

# Corpus kernels whose control flow and addresses ignore their data, with the integers that their programs pass.
SCALARS = {
    "async_copy": {"smooth_chunks": "chunks=10000", "matmul_async": "n=448"},
    "convolution": {"convolve_1d": "n=1000000 taps=45", "convolve_2d convolve_2d_tiled": "width=1366 height=768"},
    "half_math": {"bfloat_axpy_relu": "pairs=2000000", "bfloat_row_dot": "row_pairs=500"},
    "local_array": {"relax_in_registers relax_spilled": "n=100000 rounds=12"},
    "products": {"difference_plain difference_fmaf difference_kahan square_plus": "n=2000000"},
    "reduction": {"reduce_interleaved reduce_shuffle": "n=1500000", "reduce_grid_stride": "n=20000000"},
    "scan": {"scan_hillis_steele scan_blelloch scan_shuffle": "n=2000000"},
    "sgemm": {"sgemm_naive sgemm_tiled": "m=500 n=500 k=384", "sgemm_blocked": "n=1024 k=384"},
    "stencil": {"stencil_2d": "width=3500 height=2500", "stencil_3d": "nx=200 ny=180 nz=128 slab=16"},
    "strided_copy": {
        "copy_stride1 copy_stride2": "n=4194304",
        "copy_stride32": "n=1048576",
        "copy_offset": "n=4194304 offset=1",
    },
    "transpose": {"transpose_naive transpose_tiled transpose_padded": "rows=2000 cols=3000"},
    "vector_add_layouts": {"add_aos add_soa": "n=1048576", "add_double2": "n=2097152"},
    "wmma_gemm": {"wmma_global wmma_shared": "n=1024 k=512"},
}


def analyze(*arguments: str | Path) -> str:
    return subprocess.run([LANEWISE, "analyze", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def report(*arguments: str | Path) -> Any:
    return json.loads(analyze(*arguments, "--format", "json"))


def seconds(*arguments: str | Path, runs: int = 9) -> tuple[float, float]:
    """The median wall time and CPU time."""
    walls, cpus = [], []
    for _ in range(runs):
        start, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
        analyze(*arguments)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        walls.append(time.monotonic() - start)
        cpus.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return statistics.median(walls), statistics.median(cpus)


def show(name: str, times: tuple[float, float], instructions: int = 0) -> None:
    rate = f"  {instructions / times[1] / 1e6:.2f} M instructions a CPU second" if instructions else ""
    print(f"{name:42} {times[0] * 1e3:7.1f} ms wall {times[1] * 1e3:7.1f} ms CPU{rate}")


def speed(scratch: Path) -> None:
    os.environ["LANEWISE_CACHE"] = str(scratch / "cache")
    cubin = scratch / "kernels.cubin"
    subprocess.run(["nvcc", "-cubin", "-lineinfo", "-arch=sm_90", KERNELS, "-o", cubin], check=True)
    show("a listing of four kernels, each run", seconds(LISTING))
    show("a cubin's kernel, cached", seconds(cubin, "-k", FLOAT_ADD))
    show("a vector add of 2^30 elements", seconds(cubin, "-k", FLOAT_ADD, "--arg", "n=2^30"))

    text = subprocess.run(["cuobjdump", "-sass", cubin], check=True, capture_output=True, text=True).stdout
    for copies in (200, 2000):
        (scratch / "long.sass").write_text(text * copies)
        instructions = text.count(";") * copies
        show(f"reading {instructions:,} instructions", seconds(scratch / "long.sass", "--list", runs=3), instructions)
        show("and their static facts", seconds(scratch / "long.sass", "--static", runs=3), instructions)

    toolkit = Path(shutil.which("nvcc") or "").resolve().parent.parent
    for library in sorted(toolkit.glob("lib*/libcublas.so.*"))[:1]:
        kernels = report("--list", library, "--arch", "sm_90")["kernels"]
        show("one kernel of libcublas, cold", seconds(library, "-k", kernels[len(kernels) // 2]["name"], runs=1))


def worst_error(source: Path, kernel: str, scalars: str) -> tuple[float, str]:
    launches = json.loads(source.with_suffix(".h100.json").read_text())["launches"]
    recorded = next(launch for launch in launches if f"{len(kernel)}{kernel}" in launch["kernel"])
    options = [f"--{extent}={','.join(map(str, recorded[extent]))}" for extent in ("grid", "block")]
    options += [f"--arg={scalar}" for scalar in scalars.split()]
    metrics = report(source, "-k", kernel, *options)["kernels"][0]["launch"]["metrics"]
    return max(
        (abs(metrics[name] - value) / max(value, 1), name)
        for name, value in recorded["metrics"].items()
        if EXACT.match(name)
    )


def counters() -> None:
    errors = []
    for program, groups in SCALARS.items():
        for kernels, scalars in groups.items():
            for kernel in kernels.split():
                error, metric = worst_error(CORPUS / f"{program}.cu", kernel, scalars)
                errors.append(error)
                print(f"{kernel:22} {error:8.3%} {metric if error else ''}")
    print(f"{sum(error <= 0.01 for error in errors)} of {len(errors)} within 1%; the worst is {max(errors):.3%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["speed", "counters"])
    if parser.parse_args().measure == "counters":
        counters()
    else:
        with tempfile.TemporaryDirectory() as scratch:
            speed(Path(scratch))


if __name__ == "__main__":
    main()
