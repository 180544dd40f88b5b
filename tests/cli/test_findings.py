"""Findings against the marks in tests/findings and examples/rules."""

import json
import re
from pathlib import Path

import pytest

FLAGS = ("-O3", "-std=c++17", "-arch=sm_90", "-lineinfo", "-cudart=shared")
ROOT = Path(__file__).resolve().parents[2]
CASES = sorted(set((ROOT / "tests/findings").glob("*.cu")) - {ROOT / "tests/findings/examples.cu"})
EXAMPLES = sorted((ROOT / "examples/rules").glob("*.cu"))
MEASURED = json.loads((ROOT / "examples/rules/h100.json").read_text())["programs"]


@pytest.fixture(scope="module")
def launches_of(lanewise, nvcc):
    """The launches of a case or an example, which is profiled once."""
    known = {}

    def profile(source):
        if source not in known:
            races = ["--check", "races"] if "race" in source.name else []
            if source in EXAMPLES:
                command = [nvcc("tests/findings/examples.cu", *FLAGS), source.stem]
            else:
                command = [nvcc(source, *FLAGS)]
            known[source] = lanewise("profile", "--format", "json", *races, *command, status=None).json["launches"]
        return known[source]

    return profile


@pytest.fixture(scope="module")
def launch_in(launches_of):
    def find(case, kernel):
        launches = launches_of(ROOT / "tests/findings" / case)
        return next(launch for launch in launches if launch["kernel"].startswith(f"_Z{len(kernel)}{kernel}"))

    return find


def finding_of(launch, rule):
    return next(finding for finding in launch["findings"] if finding["rule"] == rule)


@pytest.mark.parametrize("source", CASES + EXAMPLES, ids=lambda path: path.stem)
def test_findings_are_exactly_those_marked(launches_of, source):
    text = source.read_text()
    rules = re.match(r"// check: profile (.*)", text)[1].split()
    marked = {
        (rule, source.name, number)
        for number, line in enumerate(text.splitlines(), 1)
        for rule in re.findall(r"// expect: (\S+)", line)
    }
    findings = [own for launch in launches_of(source) for own in launch["findings"] if own["rule"] in rules]
    assert {(finding["rule"], Path(finding["file"]).name, finding["line"]) for finding in findings} == marked
    assert all(finding["evidence"] and finding["fix"] for finding in findings)


@pytest.mark.parametrize("name", sorted(MEASURED))
def test_predicted_speedup_of_each_pair_is_near_the_measured_one(launches_of, name):
    flawed, mended = launches_of(ROOT / f"examples/rules/{name}.cu")
    measured = MEASURED[name][flawed["kernel"]] / MEASURED[name][mended["kernel"]]
    assert finding_of(flawed, name.replace("_", "-"))["speedup"] == pytest.approx(measured, rel=0.25)
    assert flawed["timing"]["nanoseconds"] / mended["timing"]["nanoseconds"] == pytest.approx(measured, rel=0.2)
    assert [finding for finding in mended["findings"] if finding["severity"] != "note"] == []


@pytest.mark.parametrize(
    ("kernel", "cause", "cure"),
    [
        ("stride_two", "a stride of 8 bytes", "side by side"),
        ("by_column", "a stride of 256 bytes", "transpose"),
        ("shifted", "offset", "multiple of 32 bytes"),
        ("gathered", "scattered", "Sort"),
        ("points", "an array of 12-byte structs", "array of its own"),
        ("quads", "32 sectors where 16 would do", "double2"),
    ],
)
def test_an_uncoalesced_access_names_its_pattern(launch_in, kernel, cause, cure):
    finding = finding_of(launch_in("global_memory.cu", kernel), "uncoalesced-access")
    assert cause in finding["evidence"]
    assert cure in finding["fix"]


@pytest.mark.parametrize(
    ("kernel", "cure"),
    [("float_column", "[32] becomes [33]"), ("double_column", "[32] becomes [33]"), ("tree", "i + i / 32")],
)
def test_a_bank_conflict_names_the_padding(launch_in, kernel, cure):
    assert cure in finding_of(launch_in("shared_memory.cu", kernel), "bank-conflict")["fix"]


def test_low_occupancy_names_the_limiter_and_a_block_size(launch_in):
    finding = finding_of(launch_in("launch_shapes.cu", "much_shared"), "low-occupancy")
    assert "shared memory" in finding["evidence"]
    assert "Blocks of 512 threads would reach 100%" in finding["fix"]


def test_a_comment_sets_a_finding_aside(launch_in):
    launch = launch_in("global_memory.cu", "waived")
    assert launch["findings"] == []
    assert [finding["rule"] for finding in launch["suppressed"]] == ["uncoalesced-access"] * 2


def test_findings_are_ranked_by_gain(launches_of):
    flawed, _ = launches_of(ROOT / "examples/rules/narrow_access.cu")
    gains = [finding["speedup"] for finding in flawed["findings"]]
    assert len(gains) > 1
    assert gains == sorted(gains, reverse=True)
