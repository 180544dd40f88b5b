"""Kernels alone: inputs, wrappers, inferred launches and their marks."""

import json

import numpy as np
import pytest

SOURCE = "tests/analyze/kernels.cu"
QUAD_ADD = "add(Quad const*, Quad const*, Quad*, int)"
FLOAT_ADD = "add(float const*, float const*, float*, unsigned int)"


@pytest.fixture
def analyze(lanewise):
    def run(name, *options, status=0):
        (kernel,) = lanewise("analyze", SOURCE, "-k", name, "--format", "json", *options, status=status).json["kernels"]
        return kernel

    return run


def settings(kernel):
    return {setting["name"]: setting["value"] for setting in kernel["settings"]}


def facts(kernel):
    return {fact["key"]: fact["value"] for group in kernel["facts"] for fact in group["facts"]}


def test_every_run_gives_the_same_report(lanewise):
    reports = {lanewise("analyze", SOURCE, "-k", QUAD_ADD, "--format", "json").stdout for _ in range(4)}
    assert len(reports) == 1


def test_operations_as_written_count_a_division_as_one(analyze):
    kernel = analyze("combine")
    assert [kernel["static"][key] for key in ("global_loads", "global_stores", "fp32_flops")] == [2, 1, 0]
    (formula,) = [line for line in kernel["operations"] if line["idioms"]]
    assert (formula["line"], formula["integer"], formula["idioms"]) == (15, 5, ["integer division"])
    assert sum(line["integer"] for line in kernel["operations"]) == 5


def test_struct_of_32_bytes_touches_twice_the_sectors(analyze):
    totals = analyze(QUAD_ADD, "--arg", "n=4096")["launch"]["totals"]
    assert totals["global_sectors"] == 32 * totals["global_requests"] == 2 * totals["global_ideal_sectors"]
    assert totals["global_bytes"] == 3 * 32 * 4096


def test_transactions_follow_each_generations_rules(analyze):
    kepler = facts(analyze(QUAD_ADD, "--arg", "n=4096", "--gpu", "k20"))
    assert (kepler["gld_transactions"], kepler["gld_transactions_per_request"], kepler["gld_efficiency"]) == (
        4096,
        8,
        50,
    )
    assert facts(analyze(FLOAT_ADD, "--gpu", "k20"))["gld_transactions_per_request"] == 1
    assert facts(analyze(FLOAT_ADD, "--gpu", "gtx980"))["gld_transactions_per_request"] == 4


def test_grid_follows_the_size_and_the_size_the_grid(analyze):
    assert settings(analyze(FLOAT_ADD, "--arg", "n=1000"))["grid"] == "4"
    assert settings(analyze(FLOAT_ADD, "--grid", "10", "--block", "64"))["n"] == "640"


def test_sample_of_a_big_grid_scales_to_the_exact_counts(analyze):
    options = (FLOAT_ADD, "--arg", "n=3_000_001")
    sampled, exact = analyze(*options)["launch"], analyze(*options, "--exact")["launch"]
    assert sampled["sampled_blocks"] < 1000
    assert "sampled_blocks" not in exact
    for figure in ("instructions", "active_lanes", "fp32_flops", "global_sectors"):
        assert sampled["totals"][figure] == exact["totals"][figure]


def test_figures_that_rest_on_guesses_are_marked(analyze):
    assert analyze(FLOAT_ADD, "--grid", "4", "--block", "32", "--arg", "n=100")["rests_on"] == {}
    rests_on = analyze("gather", "--grid", "4", "--block", "32")["rests_on"]
    assert (rests_on["instructions"], rests_on["memory"]) == (["n"], ["index", "n"])


def test_data_comes_from_a_npy_file(analyze, tmp_path):
    np.save(tmp_path / "index.npy", np.arange(64, dtype="int32") * 8)
    kernel = analyze("gather", "--block", "32", "--grid", "2", "--arg", "n=64", "--arg", f"index={tmp_path}/index.npy")
    assert kernel["launch"]["totals"]["global_sectors"] == 8 + 64 + 8


def test_fault_is_the_kernels_only_where_nothing_was_guessed(analyze, tmp_path):
    np.save(tmp_path / "a.npy", np.zeros(10, dtype="float32"))
    short = ("--arg", f"a={tmp_path}/a.npy")
    kernel = analyze(FLOAT_ADD, *short, "--grid", "1", "--block", "32", "--arg", "n=32", status=1)
    assert kernel["launch"]["findings"][0]["rule"] == "out-of-bounds"


def test_size_comes_from_the_data(analyze, tmp_path):
    np.save(tmp_path / "a.npy", np.zeros(1000, dtype="float32"))
    assert settings(analyze(FLOAT_ADD, "--arg", f"a={tmp_path}/a.npy"))["n"] == "1000"


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(4), "holds float64, but a points to float32"),
        (np.zeros(4, ">f4"), "big-endian"),
        (np.zeros((2, 2), "f4", order="F"), "Fortran order"),
        (np.array(["x"]), "does not hold numbers"),
    ],
)
def test_unusable_array_is_refused(lanewise, tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    assert cause in lanewise("analyze", SOURCE, "-k", FLOAT_ADD, "--arg", f"a={tmp_path}/a.npy", status=2).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--arg", "m=1"], "there are a, b, sum and n"),
        (["--arg", "n=1.5"], "no uint32"),
        (["--arg", "n=zeros"], "takes a number"),
        (["--grid", "0"], "positive numbers"),
        (["--arch", "hopper"], "such as sm_90"),
    ],
)
def test_bad_setting_is_refused(lanewise, options, cause):
    assert cause in lanewise("analyze", SOURCE, "-k", FLOAT_ADD, *options, status=2).stderr


def test_fields_of_a_struct_can_be_set(analyze):
    kernel = analyze("amplify", "--arg", "window.count=512", "--arg", "window.first=1", "--arg", "window.gain[1]=2")
    assert settings(kernel)["grid"] == "2"
    assert kernel["launch"]["totals"]["global_sectors"] == 2 * 16 * 5


def test_block_comes_from_the_indexing_and_trips_are_counted(analyze):
    kernel = analyze("row_sums", "--arg", "rows=256", "--arg", "columns=24")
    assert settings(kernel)["block"] == "128"
    (loop,) = kernel["loops"]
    assert (loop["trips"], loop["per_trip"]["global_loads"], loop["per_trip"]["fp32_flops"]) == (24, 1, 1)


def test_block_shrinks_to_fit_a_shared_array(analyze):
    assert settings(analyze("mirror"))["block"] == "64"


def test_pointers_to_pointers_lead_somewhere(analyze):
    kernel = analyze("clear_rows")
    assert "launch" in kernel
    assert "rows" in kernel["rests_on"]["memory"]


def test_difference_of_products_is_already_fused(lanewise):
    report = lanewise("analyze", "--expr", "a*b - c*d", "--expr", "fmaf(a, b, -(c*d))", "--format", "json").json
    plain, fused = (kernel["static"] for kernel in report["kernels"])
    assert plain == fused
    assert "expression2" in report["kernels"][1]["name"]
    assert (plain["multiplies"], plain["fused_multiply_adds"], plain["adds"]) == (1, 1, 0)


def test_kernels_come_in_the_order_of_the_source(lanewise):
    listed = lanewise("analyze", "--list", SOURCE).stdout
    assert listed.index("combine") < listed.index(QUAD_ADD) < listed.index(FLOAT_ADD) < listed.index("gather")


def test_functions_and_templates_get_wrappers(lanewise):
    options = ("--function", "blend", "--instantiate", "scale<double, 3>", "--format", "json")
    kernels = {
        kernel["static"]["fp64_flops"]: kernel for kernel in lanewise("analyze", SOURCE, *options).json["kernels"]
    }
    assert sorted(kernels) == [0, 1]
    assert [parameter["name"] for parameter in kernels[0]["parameters"]] == ["from", "to", "weight", "result"]


def test_flags_come_from_the_compilation_database(lanewise, tmp_path):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers/real.h").write_text("using Real = REAL;")
    (tmp_path / "k.cu").write_text('#include "real.h"\n__global__ void k(Real* x) { *x = *x * x[1] + x[2]; }')
    command = 'nvcc -ccbin /no/such/tool -I"my headers" -DREAL=double --fmad=false -c k.cu -o k.o'
    (tmp_path / "compile_commands.json").write_text(
        json.dumps([{"directory": ".", "file": "k.cu", "command": command}])
    )
    report = lanewise("analyze", tmp_path / "k.cu", "--compile-commands", tmp_path, "--format", "json").json
    assert [report["kernels"][0]["static"][key] for key in ("fp64_flops", "fused_multiply_adds")] == [2, 0]


def test_binary_is_listed_without_a_disassembler_and_chosen_by_architecture(lanewise, nvcc):
    targets = ("-gencode=arch=compute_75,code=sm_75", "-gencode=arch=compute_80,code=sm_80")
    fatbin = nvcc(SOURCE, "-fatbin", *targets, name="kernels.fatbin")
    listed = lanewise("analyze", "--list", fatbin, "-k", "add", env={"LANEWISE_NVDISASM": "/bin/false"}).stdout
    assert [line.split()[0] for line in listed.splitlines()[1:]] == ["sm_75", "sm_75", "sm_80", "sm_80"]
    assert QUAD_ADD in listed
    (kernel,) = lanewise("analyze", fatbin, "-k", "gather", "--format", "json").json["kernels"]
    assert (kernel["arch"], kernel["gpu"]) == ("sm_80", "a100")
    assert "only for sm_75 and sm_80" in lanewise("analyze", fatbin, "--arch", "sm_120", status=2).stderr
