"""Whole programs, against what an H100 printed for them and what Nsight Compute counted."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
FLAGS = ["-O3", "-std=c++17", "-arch=sm_90", "-lineinfo", "-cudart=shared", "-w", "-I", PROGRAMS / "corpus"]
COUNTED = re.compile(
    r"smsp__(thread_)?inst_executed(_pred_on)?\.|smsp__sass_thread_|l1tex__t_(requests|sectors)_|memory_l[12]_"
    r"|launch__registers|sm__maximum_warps"
)
# The launches that docs/counters.md lists as inexact, and the share by which any of their counters may be off.
INEXACT = {
    "calls": {1: 1e-6},
    "access_patterns": {18: 0.1, 21: 0.003, 33: 0.01, 34: 0.2, 39: 0.003, 44: 0.02, 45: 0.02, 46: 0.01, 47: 0.01},
    "random_3": {34: 0.2, 37: 0.06, 49: 0.001},
}
RECORDED = [
    path.with_name(path.name.removesuffix(".h100.json"))
    for folder in ("corpus", "unseen", "probes")
    for path in sorted((PROGRAMS / folder).glob("*.h100.json"))
    if not path.name.startswith("random")
]


def profile(lanewise, program, folder, *options, env=None):
    report = folder / "report.json"
    output = lanewise("profile", "-o", report, *options, program, env=env).stdout.splitlines()
    return output, report.read_text()


def check_against_record(stem, output, report):
    record = json.loads(stem.with_suffix(".h100.json").read_text())
    assert len(output) == len(record["output"])
    for got, want in zip(output, record["output"], strict=True):
        # Only the order of float atomics keeps a sum from being the same to the bit.
        if got != want and "scatter_add" in want:
            assert float(got.split()[2]) == pytest.approx(float(want.split()[2]), rel=1e-6)
        else:
            assert got == want
    for index, (got, want) in enumerate(zip(json.loads(report)["launches"], record["launches"], strict=True)):
        if "counters_not_scored" in want:
            continue
        wanted = {name: value for name, value in want["metrics"].items() if COUNTED.match(name)}
        share = INEXACT.get(stem.name, {}).get(index, 0)
        counted = {name: got["metrics"][name] for name in wanted}
        assert counted == pytest.approx(wanted, rel=share, abs=0.011), f"launch {index}, {got['kernel']}"


@pytest.mark.parametrize("stem", RECORDED, ids=lambda stem: stem.name)
def test_output_and_counters_are_the_cards(lanewise, nvcc, tmp_path, stem):
    check_against_record(stem, *profile(lanewise, nvcc(stem.with_suffix(".cu"), *FLAGS), tmp_path))


def test_random_kernels_are_the_cards(lanewise, nvcc, root, tmp_path):
    source = tmp_path / "random.cu"
    source.write_bytes(subprocess.check_output([sys.executable, root / "tools/random_kernels.py", "--seed", "3"]))
    check_against_record(PROGRAMS / "probes/random_3", *profile(lanewise, nvcc(source, *FLAGS), tmp_path))


@pytest.mark.parametrize("name", ["gather_scatter", "warp_ops", "softmax_layernorm"])
def test_reports_are_the_same_on_any_threads_and_cpu(lanewise, nvcc, tmp_path, name):
    program = nvcc(PROGRAMS / "corpus" / f"{name}.cu", *FLAGS)
    alone = profile(lanewise, program, tmp_path, "--threads", 1)
    assert profile(lanewise, program, tmp_path, "--threads", 5) == alone
    assert profile(lanewise, program, tmp_path, "--threads", 2, env={"LANEWISE_SIMD": "portable"}) == alone


def test_debug_builds_print_the_same(lanewise, nvcc, tmp_path):
    stem = PROGRAMS / "corpus/warp_ops"
    output, _ = profile(lanewise, nvcc(stem.with_suffix(".cu"), "-G", "-arch=sm_90"), tmp_path)
    assert output == json.loads(stem.with_suffix(".h100.json").read_text())["output"]


@pytest.mark.parametrize("sm", [75, 86, 120])
def test_other_generations_print_the_same(lanewise, nvcc, tmp_path, sm):
    stem = PROGRAMS / "corpus/calls"
    program = nvcc(stem.with_suffix(".cu"), *[f"-arch=sm_{sm}" if flag == "-arch=sm_90" else flag for flag in FLAGS])
    output, _ = profile(lanewise, program, tmp_path)
    assert output == json.loads(stem.with_suffix(".h100.json").read_text())["output"]
