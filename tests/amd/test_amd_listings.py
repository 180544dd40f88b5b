"""AMD listings as people save and paste them, and the R600 family's figures."""

import re
from pathlib import Path

import pytest

LISTINGS = [
    "cayman_kernelanalyzer.isa",
    "cdna_gfx90a_clang.s",
    "evergreen_kernelanalyzer.isa",
    "evergreen_llvm.s",
    "gcn_rga.isa",
    "r600_shaderanalyzer_fp64.txt",
    "rdna_gfx1030_objdump.txt",
]


def each_line(change):
    return lambda text: "".join(change(number, line) + "\n" for number, line in enumerate(text.splitlines(), 1))


def requoted(text):
    line = next(line for line in text.splitlines() if re.search(r"v_mul_f32|MULADD", line)).split("//")[0]
    return f"What does\n{line}\ndo here?\n\n{text}\nThe line\n\n{line}\n\nis 2 ALU operations. s_waitcnt waits.\n"


DAMAGE = {
    "spaces collapsed": each_line(lambda _, line: " ".join(line.split())),
    "line numbers": each_line(lambda number, line: f"{number:4}  {line}"),
    "line numbers with colons": each_line(lambda number, line: f"{number}: {' '.join(line.split())}"),
    "line numbers with a bar": each_line(lambda number, line: f"{number + 90} | {line}"),
    "quoted": each_line(lambda _, line: f"> > {line}"),
    "bullets": each_line(lambda _, line: f"- {line}"),
    "hashes": each_line(lambda _, line: f"# {line}"),
    "table bars": each_line(lambda _, line: f"{line} | |"),
    "notes": each_line(
        lambda _, line: f"{line} ; not MULADD R1.x, R2.x or v_mac_f32 v0, v1, v2" * (line.count(",") > 1) or line
    ),
    "hash notes": each_line(lambda _, line: f"{line} # 乘加 MUL_64" if re.search(r"v_mul|MUL", line) else line),
    "blank lines": each_line(lambda _, line: line + "\n"),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "invisible marks": lambda text: text.replace("0x", "0x\u202c").replace("  ", "\u00a0\u00a0"),
    "slashes removed": lambda text: text.replace("//", ""),
    "encodings cut": lambda text: re.sub(r"//.*", "", text),
    "fenced": lambda text: f"$ export PATH=/opt\n$ cat k.s\n```asm\n{text}```\nfloat s_sum = exp(x);\nReply\n",
    "quoted again": requoted,
}


@pytest.fixture
def analyze(lanewise):
    return lambda text, *options: lanewise("analyze", "--format", "json", *options, "-", stdin=text).json["kernels"]


@pytest.mark.parametrize("name", LISTINGS)
def test_damage_changes_no_count(analyze, root, name):
    text = (root / "tests/listings" / name).read_text()
    clean = [kernel["static"] for kernel in analyze(text)]
    for damage, change in DAMAGE.items():
        assert [kernel["static"] for kernel in analyze(change(text))] == clean, damage


def test_rga_table(analyze):
    (kernel,) = analyze(
        "Address, Source Line Number, Opcode, Operands, Functional Unit, Cycles, Binary Encoding\n"
        "label_0000:\n"
        '0x000000, 3, tbuffer_load_format_xy, "v[0:1], v0, s[4:7], 0 offen format:[BUF_32]", VMEM, Varies, EBA11000\n'
        '0x000008, 3, s_waitcnt, "vmcnt(0)", Flow Control, Varies, BF8C0F70\n'
        '0x00000C, 4, v_mac_f32, "v2, v0, v1", Vector ALU, 4, 2C040300\n'
        '0x000010, 4, s_cbranch_scc1, "label_0000", Branch, 4/16, BF85FFFB\n'
        '0x000014, 5, s_endpgm, "", Flow Control, 1, BF810000\n'
    )
    assert (kernel["static"]["instructions"], kernel["static"]["fp32_flops"], len(kernel["loops"])) == (5, 2, 1)
    assert kernel["accesses"] == [{"space": "global", "kind": "load", "bytes": 8, "instructions": 1}]


@pytest.mark.parametrize("heading", ["0000000000000100 <{}>:", "{}:", "{}: ; @_Z1f"])
def test_demangled_names_begin_kernels(analyze, heading):
    names = ["scale(float*, int)", "void shift<float, 2>(float*)"]
    kernels = analyze("".join(heading.format(name) + "\n v_add_f32 v0, v1, v2\n s_endpgm\n" for name in names))
    assert [kernel["name"] for kernel in kernels] == names


def test_dual_issue_is_one_instruction(analyze):
    (kernel,) = analyze("v_dual_fmac_f32 v0, v1, v2 :: v_dual_mul_f32 v3, 0.5, v4\n")
    assert (kernel["arch"], kernel["static"]["instructions"], kernel["static"]["fp32_flops"]) == ("gfx1100", 1, 3)
    assert kernel["cost"]["share_of_peak"] == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("arch", "mnemonic", "flops", "cycles"),
    [
        ("gfx90a", "v_mfma_f32_4x4x1f32", 512, 8),
        ("gfx90a", "v_mfma_f32_32x32x4bf16", 8192, 64),
        ("gfx90a", "v_mfma_f32_32x32x8bf16_1k", 16384, 64),
        ("gfx90a", "v_mfma_f64_4x4x4f64", 512, 16),
        ("gfx942", "v_mfma_f32_32x32x4_2b_f16", 16384, 64),
        ("gfx942", "v_mfma_f32_16x16x32_fp8_bf8", 16384, 16),
        ("gfx942", "v_smfmac_f32_32x32x16_f16", 32768, 32),
        ("gfx1100", "v_wmma_f32_16x16x16_f16", 8192, 32),
    ],
)
def test_matrix_cycles_are_those_of_amds_calculator(analyze, arch, mnemonic, flops, cycles):
    (kernel,) = analyze(f"{mnemonic} v[0:3], v4, v5, v[0:3]\n", "--arch", arch)
    assert (kernel["static"]["tensor_flops"], kernel["cost"]["cycles"]) == (flops, cycles)


def test_unknown_opcode_is_named(analyze):
    (kernel,) = analyze("v_add_f32 v0, v1, v2\nv_frob_f32 v0, v1\n")
    assert (kernel["static"]["instructions"], kernel["unknown_opcodes"]) == (2, ["v_frob_f32"])


def group(number, mnemonic, slots="xyzw"):
    return f"{number} " + "".join(f"{slot}: {mnemonic} R0.x, R1.y, R2.y, R3.y\n" for slot in slots)


@pytest.mark.parametrize(
    ("text", "fp32", "fp64", "share"),
    [
        (group(1, "MULADD", "xyzwt"), 10, 0, 1),
        (group(1, "MULADD_64"), 0, 2, 1),
        (group(1, "MUL_64"), 0, 1, 0.5),
        (group(1, "ADD_64"), 0, 2, 1),
        (group(1, "DOT4_e"), 7, 0, 0.7),
        (group(1, "MUL*2", "x"), 1, 0, 0.1),
        (group(1, "SQRT_IEEE", "t"), 0, 0, 0),
    ],
)
def test_a_group_costs_one_cycle(analyze, text, fp32, fp64, share):
    (kernel,) = analyze(text)
    assert (kernel["static"]["fp32_flops"], kernel["static"]["fp64_flops"]) == (fp32, fp64)
    assert (kernel["cost"]["cycles"], kernel["cost"]["share_of_peak"]) == (1, pytest.approx(share))


LOOP = Path(__file__).with_name("loop.isa").read_text()


def test_vliw_loop_is_counted_from_its_counter(analyze):
    (kernel,) = analyze(LOOP)
    (loop,) = kernel["loops"]
    assert (loop["trips"], loop["cost"]["units"]) == (8, {"ALU": 6, "fetch": 4})
    assert (kernel["cost"]["cycles"], kernel["static"]["global_stores"]) == (49, 1)


def test_explain_resolves_operands_and_names_sin(lanewise, root):
    text = lanewise("explain", "-", stdin=LOOP).stdout
    assert "[5.y] = [4.x] - floor([4.x]) (step 2 of 4 of one sin" in text
    assert "R3.x = sin([6.z]) (step 4 of 4 of one sin)" in text
    llvm = lanewise("explain", root / "tests/listings/evergreen_llvm.s").stdout
    assert "T0.Z = T0.X * 0.25" in llvm
    assert "T0.X = T1.W * T2.W + T0.Z" in llvm
    assert "T2.W = (argument at byte 12)" in llvm


def test_card_without_the_feature_is_refused(lanewise):
    assert "no fp64" in lanewise("analyze", "--gpu", "hd2900xt", "-", stdin=group(1, "MUL_64"), status=2).stderr
    assert "no t slot" in lanewise("analyze", "--gpu", "hd6970", "-", stdin=group(1, "SIN", "t"), status=2).stderr


@pytest.mark.parametrize("form", ["text", "json", "csv", "html", "sarif"])
def test_every_format_serves_amd_code(lanewise, root, form):
    scratch = "spilling: ; @spilling\nscratch_store_dword off, v0, s0\ns_endpgm\n"
    assert "spilling" in lanewise("analyze", "--format", form, "-", stdin=scratch).stdout
