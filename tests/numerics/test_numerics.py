"""lanewise numerics, on programs, lone kernels and fragments."""

import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent
HARNESS = HERE.parent / "programs/corpus"
FRAGMENT = """
/*0010*/ MOV R0, c[0x0][0x20];          /* 0x2800400080001de4 */
/*0018*/ MOV R2, c[0x0][0x28];          /* 0x28004000a0009de4 */
/*0020*/ MOV R3, c[0x0][0x2c];          /* 0x28004000b000dde4 */
/*0028*/ FFMA R0, R0, R0, c[0x0][0x24]; /* 0x3000800090001c00 */
"""


@pytest.fixture(scope="module")
def studied(lanewise):
    """A program's launches by kernel name, and what it printed."""
    known = {}

    def study(program, *options):
        if (program, options) not in known:
            outcome = lanewise("numerics", "--format", "json", "-I", HARNESS, *options, program)
            launches = {}
            for launch in outcome.json["launches"]:
                length = re.match(r"_Z(\d+)", launch["kernel"])
                launches[launch["kernel"][length.end() :][: int(length[1])]] = launch
            printed = [line for line in outcome.stderr.splitlines() if not line.startswith("lanewise:")]
            known[program, options] = launches, printed
        return known[program, options]

    return study


def findings(launches):
    return {finding["line"]: finding for launch in launches.values() for finding in launch["findings"]}


def test_what_matters_is_found_on_its_line(studied):
    lines = enumerate((HERE / "matters.cu").read_text().splitlines(), 1)
    expected = {number: line.split("// expect: ")[1] for number, line in lines if "// expect: " in line}
    launches, _ = studied(HERE / "matters.cu")
    found = findings(launches)
    assert found.keys() == expected.keys()
    for line, words in expected.items():
        assert found[line]["rule"] == "fma-contraction"
        assert words in found[line]["evidence"]
    assert len(launches["waived"]["suppressed"]) == 1


def test_a_finding_gives_operands_results_and_fixes(studied):
    launches, _ = studied(HERE / "matters.cu")
    evidence = launches["square_plus"]["findings"][0]["evidence"]
    assert "1.99999905 * 1.99999905 - 4 gives -3.81469636e-06 fused and -3.81469727e-06 unfused" in evidence
    fix = launches["root_of_difference"]["findings"][0]["fix"]
    assert all(words in fix for words in ("__fmul_rn", "-fmad=false", "Kahan", "predicted"))


def test_origins_are_told_apart_on_one_line(studied):
    launches, _ = studied(HERE / "matters.cu")
    fusions = launches["beside_fmaf"]["numerics"]["fusions"]
    assert {fusion["origin"]: fusion["fused_product"].count("p[") for fusion in fusions} == {"compiler": 1, "author": 2}
    origins = {fusion["origin"] for fusion in launches["root_of_difference"]["numerics"]["fusions"]}
    assert origins == {"compiler", "routine"}


def test_a_nan_is_traced_to_its_birth(studied):
    numerics = studied(HERE / "matters.cu")[0]["root_of_difference"]["numerics"]
    (birth,), (output,) = numerics["births"], numerics["outputs"]
    assert (birth["operation"], birth["result"], birth["runs"]) == ("square root", "NaN", output["not_finite"])
    assert birth["operands"][0] < 0
    assert output["not_finite_unfused"] == 0
    assert numerics["cancellations"][0]["line"] == birth["line"] - 1


def test_a_nan_is_traced_in_a_block_that_was_not_followed(studied):
    numerics = studied(HERE / "matters.cu")[0]["one_in_millions"]["numerics"]
    assert numerics["followed_blocks"] < 1 << 14
    assert [birth["runs"] for birth in numerics["births"]] == [1]


def test_the_program_sees_the_results_as_built(lanewise, studied, tmp_path):
    profiled = lanewise("profile", "-I", HARNESS, "-o", tmp_path / "report.txt", HERE / "matters.cu")
    assert studied(HERE / "matters.cu")[1] == profiled.stdout.splitlines()


def test_ordinary_rounding_is_no_finding(studied):
    launches, _ = studied(HERE / "ordinary.cu")
    assert findings(launches) == {}
    assert launches["dot_with_relu"]["numerics"]["fusions"][0]["over_2_ulps"] > 0


def test_the_report_is_the_same_on_any_number_of_threads(studied):
    assert studied(HERE / "ordinary.cu", "--threads", "1") == studied(HERE / "ordinary.cu", "--threads", "4")


def test_routines_are_known_without_a_second_build(nvcc, studied):
    launches, _ = studied(nvcc(HERE / "ordinary.cu", "-arch=sm_90", "-lineinfo", "-I", HARNESS))
    assert findings(launches) == {}
    assert not launches["routines"]["numerics"]["origins_settled"]
    assert launches["rounding_error"]["numerics"]["fusions"][0]["origin"] == "author"


def test_errors_agree_with_the_hosts_long_double(studied):
    launches, printed = studied(HERE / "errors.cu")
    worst = {name: launch["numerics"]["outputs"][0]["error"]["worst"] for name, launch in launches.items()}
    assert worst == pytest.approx({name: float(ulps) for name, ulps in map(str.split, printed)}, rel=0.01)
    assert worst["kahan"] <= 1.5 and worst["plain"] > 1e6
    errors = launches["plain"]["numerics"]["fusions"][0]["errors"]
    assert errors["runs"] > 1e6 and errors["kahan"]["worst"] <= 1.5


def test_an_input_is_found_for_a_lone_kernel(lanewise):
    (launch,) = lanewise("numerics", "--format", "json", "--expr", "a*b - c*d").json["launches"]
    a, b, c, d = (found["value"] for found in launch["numerics"]["inputs"])
    assert a * b != c * d and a * b == pytest.approx(c * d, rel=1e-6)
    assert "a run confirmed it" in launch["findings"][0]["evidence"]


def test_given_inputs_are_not_searched(lanewise):
    command = ("numerics", "--expr", "a*a + b", "--arg", "a=1.999999", "--fail-on", "fma-contraction")
    assert "-3.81469636e-06" in lanewise(*command, "--arg", "b=-4", status=4).stdout
    assert "fma-contraction" not in lanewise(*command, "--arg", "b=4").stdout


@pytest.mark.parametrize(("listing", "output"), [(FRAGMENT, "R0"), ("FMUL R4, R6, R7 ;\nFFMA R8, R2, R3, -R4 ;", "R8")])
def test_a_fragment_leaves_its_outputs_in_registers(lanewise, listing, output):
    (launch,) = lanewise("numerics", "--format", "json", "-", stdin=listing).json["launches"]
    assert [buffer["name"] for buffer in launch["numerics"]["outputs"]] == [output]
    assert [finding["rule"] for finding in launch["findings"]] == ["fma-contraction"]
