"""Machine code in plain words."""

import re
import subprocess

import pytest

SOURCE = "tests/analyze/kernels.cu"
IDIOMS = "tests/analyze/idioms.cu"


def explained(lanewise, *arguments, stdin=""):
    return lanewise("explain", *arguments, "--format", "json", stdin=stdin).json["kernels"]


def without_labels(text):
    """As cuobjdump prints it: each subroutine's name gives way to its address."""
    addresses = dict(re.findall(r"^(\$\S+):\n(?:\S+:\n)*\s+/\*(\w+)\*/", text, re.MULTILINE))
    return re.sub(r"`\((\$\S+)\)", lambda call: "0x" + addresses[call[1]], text)


def check_idioms(kernels):
    assert len(kernels) == 11
    for kernel in kernels:
        (line,) = kernel["operations"]
        (idiom,) = line["idioms"]
        assert idiom.replace(" ", "_") in kernel["name"]
        assert line["integer"] + line["floating_point"] == 2, kernel["name"]


def test_parameters_have_their_names_under_their_source_line(lanewise):
    text = lanewise("explain", SOURCE, "-k", "square_plus").stdout
    assert "= a * a + b, rounded once" in text
    assert "{ *result = a * a + b; }" in text


def test_forum_post_lends_its_names_to_a_fragment(lanewise):
    post = """What does this do?
__global__ void gain(float level, float bias, float *out) { *out = level * level + bias; }
/*0010*/ MOV R4, c[0x0][0x20];
/*0018*/ FFMA R4, R4, R4, c[0x0][0x24];
"""
    (kernel,) = explained(lanewise, "-", stdin=post)
    meanings = [line["meaning"] for line in kernel["explanation"]]
    assert meanings == ["R4 = level (parameter 1)", "R4 = level * level + bias, rounded once"]


def test_accesses_show_their_address_patterns(lanewise):
    kernels = explained(lanewise, SOURCE, "-k", "regex:add|row_sums")
    patterns = {line["address"] for kernel in kernels for line in kernel["explanation"] if "address" in line}
    assert "a + 32*i + 16, 16 bytes a lane" in patterns
    assert "matrix + 512*columns*blockIdx.x + 4*columns*threadIdx.x + 4*t, 4 bytes a lane" in patterns


@pytest.mark.parametrize("arch", ["sm_75", "sm_90", "sm_120"])
def test_each_idiom_is_one_operation_with_or_without_routine_names(lanewise, nvcc, arch):
    cubin = nvcc(IDIOMS, "-cubin", f"-arch={arch}", name="idioms.cubin")
    check_idioms(explained(lanewise, cubin))
    text = subprocess.run(["nvdisasm", "-c", cubin], capture_output=True, text=True, check=True).stdout
    check_idioms(explained(lanewise, "-", stdin=without_labels(text)))


def test_maxwell_division_and_disguised_moves_are_named(lanewise):
    (maxwell,) = explained(lanewise, "tests/analyze/mixed_sm52.sass")
    assert {"integer division", "integer modulo", "64-bit address"} <= {
        line.get("idiom") for line in maxwell["explanation"]
    }
    (ampere,) = explained(lanewise, "tests/listings/triton_sm80.txt")
    assert {"meaning": "R11 = 4", "idiom": "move"} in ampere["explanation"]


def test_control_codes_are_spelled_out_on_request(lanewise):
    listing = "tests/listings/cuassembler_sm75.cuasm"
    assert "scoreboard" not in lanewise("explain", listing).stdout
    assert "first waits for scoreboard 2; holds scoreboard 0" in lanewise("explain", listing, "--control-codes").stdout
