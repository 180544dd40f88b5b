#!/usr/bin/env python3
"""Measures lanewise's speed and memory. Run it from the project's root, on an idle machine.

commands    every command and format, with the cache empty and full
workloads   each kind of kernel, at one size and at ten times that
scaling     on more and more threads, and on each SIMD target
peers       a tiled sgemm in lanewise, Oclgrind and PoCL (apt: oclgrind pocl-opencl-icd ocl-icd-opencl-dev)
python      the Python package, where it was built
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, "tools")
from score import BUILDS, LANEWISE, build_cuda

CORPUS = Path("tests/programs/corpus")
WORKLOADS = Path("bench/workloads.cu")
INSTRUCTIONS = "smsp__inst_executed.sum"


@dataclass
class Cost:
    seconds: float
    megabytes: float


def cost(*command: str | Path, repeats: int = 3, **environment: str) -> Cost:
    """The quickest of some runs, and the peak memory of its largest process."""
    costs = []
    for _ in range(repeats):
        start = time.monotonic()
        process = subprocess.Popen(
            command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"failed: {' '.join(map(str, command))}")
        costs.append(Cost(time.monotonic() - start, usage.ru_maxrss / 1024))
    return min(costs, key=lambda one: one.seconds)


def commands() -> None:
    small, large = build_cuda(CORPUS / "transpose.cu"), build_cuda(CORPUS / "large/nbody.cu")
    listing = "tests/listings/hopper_blackwell_fatbin_cuobjdump.sass"
    calls: dict[str, list[str | Path]] = {
        **{
            f"profile, {form}": ["profile", "--format", form, small]
            for form in ("text", "json", "csv", "html", "sarif")
        },
        "profile, from source": ["profile", "examples/double4.cu"],
        "profile, large": ["profile", large],
        "numerics": ["numerics", small],
        "analyze, executable": ["analyze", small],
        "analyze, listing": ["analyze", listing],
        "explain": ["explain", small],
        "diff": ["diff", small, small],
        "peak": ["peak"],
        "gpus": ["gpus"],
    }
    for name, arguments in calls.items():
        with tempfile.TemporaryDirectory() as cache:
            cold, cached = (cost(LANEWISE, *arguments, repeats=count, LANEWISE_CACHE=cache) for count in (1, 3))
        print(f"{name:22} cold {cold.seconds:6.3f} s, cached {cached.seconds:6.3f} s, {cached.megabytes:4.0f} MB")


def instructions(*arguments: str | Path) -> float:
    table = subprocess.check_output([LANEWISE, "profile", "--csv", "--metrics", INSTRUCTIONS, *arguments], text=True)
    return sum(float(row[INSTRUCTIONS].replace(",", "")) for row in csv.DictReader(table.splitlines()) if row["ID"])


def workloads() -> None:
    program = build_cuda(WORKLOADS)
    for name in ("arithmetic", "divergent", "gathers", "halves", "special", "tensor", "atomics", "tiny"):
        work = instructions(program, name, "10")
        usual, tenfold = (cost(LANEWISE, "profile", program, name, scale, repeats=2) for scale in ("10", "100"))
        rate = 9 * work / (tenfold.seconds - usual.seconds)
        print(
            f"{name:11} {usual.seconds:6.3f} s, {usual.megabytes:4.0f} MB; ten times the size {tenfold.seconds:6.3f} s,"
            f" {tenfold.megabytes:4.0f} MB; {rate / 1e6:4.0f} M warp instructions/s"
        )


def scaling() -> None:
    cores = len(os.sched_getaffinity(0))
    for name in ("sgemm", "nbody"):
        program = build_cuda(CORPUS / f"large/{name}.cu")
        cost(LANEWISE, "profile", program, repeats=1)
        for threads in sorted({1, max(cores // 4, 1), cores}):
            run = cost(LANEWISE, "profile", "--threads", str(threads), program, repeats=1)
            bare = cost(LANEWISE, "profile", "--threads", str(threads), "-k", "no_kernel", program, repeats=1)
            print(f"{name}, {threads} threads: {run.seconds:.2f} s; with no report {bare.seconds:.2f} s")
        for target in ("avx2", "portable"):
            print(
                f"{name}, {target}: {cost(LANEWISE, 'profile', program, repeats=1, LANEWISE_SIMD=target).seconds:.2f} s"
            )


def peers() -> None:
    print(
        f"lanewise, the whole command: {cost(LANEWISE, 'profile', build_cuda(WORKLOADS), 'sgemm', '1').seconds:.3f} s"
    )
    runner, source = BUILDS / "run_opencl", Path("bench/peers/sgemm.cl").read_text()
    subprocess.run(["cc", "-O2", "bench/peers/run_opencl.c", "-o", runner, "-lOpenCL"], check=True)
    for name, prefix, launches in (("Oclgrind", ["oclgrind", "--inst-counts"], "1"), ("PoCL", [], "5")):
        if prefix and not shutil.which(prefix[0]):
            continue
        printed = subprocess.check_output([*prefix, runner, source, launches], text=True)
        print(f"{name}, the launch alone: {float(printed.split()[-1]):.3f} s")


def python() -> None:
    if Path("build/python").exists():
        subprocess.run(
            [sys.executable, "bench/python_package.py"], env=os.environ | {"PYTHONPATH": "build/python"}, check=True
        )


PARTS = {part.__name__: part for part in (commands, workloads, scaling, peers, python)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=PARTS, action="append", help="the default is all")
    for name in parser.parse_args().only or PARTS:
        print(f"== {name}", flush=True)
        PARTS[name]()


if __name__ == "__main__":
    main()
