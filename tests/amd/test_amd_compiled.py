"""GCN, CDNA and RDNA code from clang, against what the compiler and llvm-mca say of it."""

import json
import re
import subprocess
from pathlib import Path

import pytest

KERNELS = Path(__file__).with_name("kernels.cl")
ARCHITECTURES = ["gfx90a", "gfx942", "gfx1100"]


def clang(*arguments):
    subprocess.run(["clang-19", "--target=amdgcn-amd-amdhsa", *arguments], check=True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("amd")
    for arch in ARCHITECTURES:
        clang(f"-mcpu={arch}", "-O2", "-nogpulib", "-S", KERNELS, "-o", folder / f"{arch}.s")
        clang(f"-mcpu={arch}", folder / f"{arch}.s", "-o", folder / f"{arch}.hsaco")
    return folder


@pytest.fixture
def analyze(lanewise):
    def run(*arguments, **options):
        kernels = lanewise("analyze", "--format", "json", *arguments, **options).json["kernels"]
        return {kernel["name"]: kernel for kernel in kernels}

    return run


def facts(kernel):
    return {fact["key"]: fact["value"] for group in kernel["facts"] for fact in group["facts"]}


@pytest.mark.parametrize("form", ["s", "hsaco"])
@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_resources_equal_the_compilers(analyze, built, arch, form):
    kernels = analyze(built / f"{arch}.{form}")
    reported = re.findall(
        r"^(\w+): +; @.*?; Kernel info:(.*?)WaveLimiter", (built / f"{arch}.s").read_text(), re.M | re.S
    )
    assert len(reported) == len(kernels) == 30
    for name, text in reported:
        said = {key: int(value) for key, value in re.findall(r"; (\w+): (\d+)", text)}
        kernel = kernels[name]
        assert (kernel["arch"], kernel["unknown_opcodes"]) == (arch, [])
        assert kernel["resources"]["registers"] == said.get("TotalNumVgprs", said["NumVgprs"]), name
        assert kernel["resources"]["stack_bytes"] == said["ScratchSize"], name
        assert facts(kernel)["scalar_registers"] == said["NumSgprs"], name
        assert facts(kernel)["waves_per_simd"] == said["Occupancy"], name


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_assembly_and_code_object_agree(analyze, built, arch):
    def summary(kernel):
        loops = [(loop["depth"], loop.get("trips"), loop["cost"]) for loop in kernel["loops"]]
        kernel["static"].pop("instructions")  # the assembler aligns loops with s_nop
        return kernel["static"], kernel["accesses"], kernel["cost"], loops

    assembly, code_object = analyze(built / f"{arch}.s"), analyze(built / f"{arch}.hsaco")
    for name, kernel in assembly.items():
        assert summary(kernel) == summary(code_object[name]), name


def mca_cycles(arch, instructions):
    """llvm-mca books one issue for any but a matrix instruction, and puts its rate in the latency."""
    command = ["llvm-mca-19", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={arch}", "--iterations=1", "--json"]
    done = subprocess.run(command, input="\n".join(instructions), capture_output=True, text=True, check=True)
    rows = json.loads(done.stdout)["CodeRegions"][0]["InstructionInfoView"]["InstructionList"]
    # CDNA's latencies are passes of four cycles. RDNA's add the pipeline's depth.
    rdna = {5: 1, 6: 2, 8: 4, 10: 4, 38: 32, 40: 32}
    if arch == "gfx1100":
        return [rdna[row["Latency"]] for row in rows]
    return [
        4 * row["RThroughput" if "mfma" in line else "Latency"] for row, line in zip(rows, instructions, strict=True)
    ]


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_cycles_of_every_vector_opcode_equal_llvm_mcas(analyze, built, arch):
    lines = re.findall(r"^\t(v_[^;\n]*)", (built / f"{arch}.s").read_text(), re.M)
    samples = {line.split()[0]: line for line in lines if not line.startswith("v_wmma")}
    listing = "".join(f"{opcode}_alone: ; @\n\t{line}\n" for opcode, line in samples.items())
    kernels = analyze("--arch", arch, "-", stdin=listing)
    ours = {opcode: kernels[f"{opcode}_alone"]["cost"]["cycles"] for opcode in samples}
    assert len(ours) > 80
    assert ours == dict(zip(samples, mca_cycles(arch, samples.values()), strict=True))


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_flops_loops_and_findings(analyze, built, arch):
    kernels = analyze(built / f"{arch}.hsaco")
    assert kernels["wide_axpy"]["static"]["fp32_flops"] == 8  # packed on CDNA, dual-issued on RDNA
    assert kernels["half_axpy"]["static"]["fp16_flops"] == 16
    assert kernels["daxpy"]["static"]["fp64_flops"] == 2
    assert kernels["matrix"]["static"]["tensor_flops"] == (2 * 16**3 if arch == "gfx1100" else 2 * 32 * 32 * 8)
    assert {"space": "global", "kind": "store", "bytes": 16, "instructions": 1} in kernels["wide_axpy"]["accesses"]

    def trips(name):
        return [(loop["depth"], loop.get("trips")) for loop in kernels[name]["loops"]]

    assert trips("hundred_trips") == [(1, 100)]
    assert trips("nested_trips") == [(1, 12), (2, 20)]
    assert trips("unknown_trips") == trips("mandelbrot") == [(1, None)]
    assert trips("divide_longs") == []

    def flagged(rule):
        return {name for name, kernel in kernels.items() if any(found["rule"] == rule for found in kernel["findings"])}

    assert flagged("narrow-access") == {"one_by_one"}
    assert flagged("local-memory") == {"spills", "private_array"}
    assert "lds_heavy" in flagged("low-occupancy")
    assert "saxpy" not in flagged("low-occupancy")
    assert kernels["lds_heavy"]["resources"]["limiter"] == "LDS"
    assert kernels["most_registers"]["resources"]["limiter"] == "vector registers"


def test_trips_option_scales_the_cost(analyze, lanewise, built):
    def cost(*trips):
        kernel = analyze("-k", "unknown_trips", *trips, built / "gfx942.s")["unknown_trips"]
        return kernel["cost"]["units"]["vector ALU"], kernel["loops"][0]["cost"]["units"]["vector ALU"]

    once, per_trip = cost()
    assert cost("--trips", "11")[0] == cost("--trips", "1=11")[0] == once + 10 * per_trip
    assert "LOOP=COUNT" in lanewise("analyze", "--trips", "many", built / "gfx942.s", status=2).stderr


@pytest.mark.parametrize("packing", [[], ["--compress"]])
def test_offload_bundle(analyze, lanewise, built, tmp_path, packing):
    targets = "host-x86_64-unknown-linux,hipv4-amdgcn-amd-amdhsa--gfx90a,hipv4-amdgcn-amd-amdhsa--gfx1100"
    inputs = [f"--input={path}" for path in ("/dev/null", built / "gfx90a.hsaco", built / "gfx1100.hsaco")]
    bundle, library = tmp_path / "bundle", tmp_path / "host.o"
    bundler = ["clang-offload-bundler-19", "--type=o", "--bundle-align=4096", f"--targets={targets}"]
    subprocess.run([*bundler, *inputs, *packing, f"--output={bundle}"], check=True)
    embedding = f'.section .hip_fatbin,"a"\n.incbin "{bundle}"\n.p2align 12\n.incbin "{bundle}"\n'
    subprocess.run(["as", "-o", library], input=embedding, text=True, check=True)

    def architectures(*arguments):
        return [
            one["arch"] for one in lanewise("analyze", "--format", "json", "-k", "saxpy", *arguments).json["kernels"]
        ]

    assert architectures(bundle) == ["gfx90a", "gfx1100"]
    assert architectures("--gpu", "rx7900xtx", library) == ["gfx1100"] * 2
    assert "none for gfx942" in lanewise("analyze", "--gpu", "mi300x", bundle, status=2).stderr
    bundle.write_bytes(bundle.read_bytes()[:5000])
    lanewise("analyze", bundle, status=2)


SOURCES = {
    "scale.cl": "kernel void scale(global float* y, float a) {\n  y[get_global_id(0)] *= a;\n}\n",
    "scale.hip": 'extern "C" __global__ void scale(float* y, float a) {\n'
    "  y[blockIdx.x * blockDim.x + threadIdx.x] *= a;\n}\n",
}


@pytest.mark.parametrize(("name", "gpu"), [("scale.cl", "mi250x"), ("scale.cl", "hd6970"), ("scale.hip", "rx7900xtx")])
def test_source_compiles_without_rocm(analyze, tmp_path, name, gpu):
    (tmp_path / name).write_text(SOURCES[name])
    counts = analyze("--gpu", gpu, tmp_path / name)["scale"]["static"]
    assert (counts["fp32_flops"], counts["global_stores"]) == (1, 1)


def test_missing_llvm_is_named(lanewise, built, tmp_path):
    failure = lanewise("analyze", built / "gfx942.hsaco", env={"PATH": "", "ROCM_PATH": str(tmp_path)}, status=2)
    assert "llvm-objdump" in failure.stderr


def test_wrong_card_is_refused(lanewise, built):
    assert "--gpu mi300x" in lanewise("analyze", "--gpu", "rx7900xtx", built / "gfx942.s", status=2).stderr
