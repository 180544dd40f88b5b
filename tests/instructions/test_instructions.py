"""Every instruction form, on every SIMD target, against the bits that an H100 gave."""

from pathlib import Path

import pytest
from sweep import FAMILIES, HERE, RECORD, Sweep

CPU_FEATURES = Path("/proc/cpuinfo").read_text().split()
TARGETS = [
    "portable",
    *(target for target, feature in (("avx2", "avx2"), ("avx512", "avx512vl")) if feature in CPU_FEATURES),
]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    built = Sweep([form for forms in FAMILIES.values() for form in forms], tmp_path_factory.mktemp("sweep"))
    return built, built.build()


@pytest.mark.parametrize("target", TARGETS)
def test_forms_match_the_card(lanewise, sweep, target):
    built, (program, *files) = sweep
    lanewise("profile", "-k", "none", program, "--", *files, env={"LANEWISE_SIMD": target})
    recorded = set(RECORD.read_text().splitlines())
    assert [line for line in built.record_lines() if line not in recorded] == []


@pytest.mark.parametrize("target", TARGETS)
def test_special_functions_match_the_card(lanewise, nvcc, tmp_path, target):
    program = nvcc(HERE / "all_inputs.cu", "-arch=sm_90")
    printed = lanewise("profile", "-o", tmp_path / "report.txt", program, "1021", env={"LANEWISE_SIMD": target}).stdout
    recorded = (HERE / "all_inputs.h100.txt").read_text().splitlines()
    assert sorted(printed.splitlines()) == sorted(line for line in recorded if not line.startswith("step 1 "))
