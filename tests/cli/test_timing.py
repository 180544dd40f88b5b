"""Predicted times and bottlenecks, and the commands that describe cards."""

import csv

import pytest


@pytest.fixture(scope="module")
def launches(lanewise, nvcc):
    program = nvcc("tests/timing/kernels.cu", "-arch=sm_90", "-lineinfo")

    def run(choice, *options):
        return lanewise("profile", "--format", "json", *options, program, choice).json["launches"]

    return run


def times(launches):
    return [launch["metrics"]["gpu__time_duration.sum"] for launch in launches]


def test_bottlenecks_are_named(launches):
    limits = [launch["timing"]["bottleneck"]["name"] for launch in launches("limits")]
    assert limits == ["dram", "fp64", "long_scoreboard", "atomics", "launch"]


def test_times_do_not_depend_on_threads(launches):
    assert launches("limits", "--threads", "1") == launches("limits", "--threads", "3")


def test_faster_memory_helps_only_what_it_limits(launches):
    h100, h200 = (times(launches("limits", "--gpu", gpu)) for gpu in ("h100", "h200"))
    assert h200[0] < 0.85 * h100[0]
    assert h200[1] == pytest.approx(h100[1], rel=0.02)


def test_caches_are_flushed_unless_kept(launches):
    def reads(*options):
        return [launch["metrics"]["dram__bytes_read.sum"] / (4 << 20) for launch in launches("twice", *options)]

    assert reads() == pytest.approx([1, 1], abs=0.03)
    assert reads("--cache-control", "none") == pytest.approx([1, 0], abs=0.03)


def test_one_slow_block_holds_up_the_launch(launches):
    even, uneven = times(launches("straggler"))
    assert uneven > 10 * even


def test_warps_too_long_to_simulate_are_extrapolated(launches):
    short, long = times(launches("long"))
    assert short == pytest.approx(1e6 * 8 / 1.98, rel=0.15)
    assert long == pytest.approx(4 * short, rel=0.01)


def test_struct_layout_doubles_the_sectors_but_hardly_the_time(lanewise):
    struct, arrays, _ = lanewise("profile", "--format", "json", "tests/programs/corpus/vector_add_layouts.cu").json[
        "launches"
    ]
    sectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
    assert struct["metrics"][sectors] == 2 * arrays["metrics"][sectors]
    assert 1 < times([struct])[0] / times([arrays])[0] < 1.3
    assert struct["timing"]["bottleneck"]["name"] == arrays["timing"]["bottleneck"]["name"] == "dram"


def test_careful_products_cost_nothing(lanewise):
    forms = lanewise("profile", "--format", "json", "tests/programs/corpus/products.cu").json["launches"][:3]
    assert max(times(forms)) < 1.05 * min(times(forms))


def test_peak_gives_rates_costs_and_ridges(lanewise):
    a100, h100 = lanewise("peak", "--gpu", "a100,h100", "--format", "json").json["gpus"]
    peaks = {peak["operation"]: peak for peak in a100["peaks"]}
    assert peaks["fp64_fma"]["flops_per_second"] == pytest.approx(9.7e12, rel=0.01)
    assert peaks["fp32_fma"]["ridge_flops_per_byte"] == pytest.approx(12.5, rel=0.01)
    assert 4 < peaks["fp32_sqrt"]["fp32_fma_cost"] < peaks["fp32_sin"]["fp32_fma_cost"]
    assert (a100["validated"], h100["validated"]) == (False, True)
    assert "not validated" in lanewise("peak", "--gpu", "a100").stdout


def test_gpus_lists_the_cards(lanewise):
    rows = csv.DictReader(lanewise("gpus", "--csv").stdout.splitlines())
    assert {row["Name"] for row in rows if row["Times"] == "validated"} == {"h100", "h200"}


def test_an_unknown_card_is_refused(lanewise):
    assert "h100, h200" in lanewise("peak", "--gpu", "h1000", status=2).stderr


def test_calibrate_without_a_gpu_keeps_the_old_file(lanewise, tmp_path):
    old = tmp_path / "card.toml"
    old.write_text("old")
    assert "needs an NVIDIA GPU" in lanewise("calibrate", "-o", old, status=2, env={"CUDA_VISIBLE_DEVICES": ""}).stderr
    assert old.read_text() == "old"
