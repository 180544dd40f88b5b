import json
from pathlib import Path

import kernels
import lanewise
import numpy as np
import pytest
import triton
import triton.language as tl
from score import EXACT
from workloads import workloads

RECORDED = json.loads(Path(__file__).with_name("triton.h100.json").read_text())["launches"]
WORKLOADS = workloads(lanewise.tensor_descriptor)


@pytest.mark.parametrize("name", [name for name in WORKLOADS if name.endswith("-small")])
def test_result_is_numpys_and_counters_are_ncus(name):
    work = WORKLOADS[name](lambda array: array)
    launch = lanewise.run_triton(work.kernel, work.grid, *work.arguments, **work.options)
    tolerance = 2e-3 if work.result.dtype == np.float16 else 1e-6
    np.testing.assert_allclose(work.result, work.expected(), rtol=tolerance, atol=tolerance)
    recorded = {metric: value for metric, value in RECORDED[name]["metrics"].items() if EXACT.match(metric)}
    if name in ("matmul-small", "attention-small"):  # these vary on the H100 where cp.async only fills with zeros
        recorded = {metric: value for metric, value in recorded.items() if "theoretical" not in metric}
    assert {metric: launch.metrics[metric] for metric in recorded} == pytest.approx(recorded, abs=0.011)
    assert launch.totals.global_sectors == launch.totals.global_ideal_sectors or name == "softmax-small"
    assert kernels.__file__ in {line.file for line in launch.lines}


@triton.jit
def gather(out, x, stride, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(out + i) + tl.load(x + i * stride))


@pytest.mark.parametrize("gpu", ["h100", "a100"])
def test_findings_name_the_python_line(gpu):
    x, out = np.arange(1 << 16, dtype=np.float32), np.zeros(2048, np.float32)
    launch = lanewise.run_triton(gather, (16,), out, x, np.int32(32), BLOCK=128, gpu=gpu)
    np.testing.assert_array_equal(out, x[::32])
    (finding,) = (found for found in launch.findings if found.rule == "uncoalesced-access")
    assert "x + i * stride" in Path(finding.file).read_text().splitlines()[finding.line - 1]


def test_capture_autotunes_by_predicted_time_and_runs_once():
    configs = [triton.Config({"BLOCK": block}, num_warps=1) for block in (1, 256)]
    tuned = triton.autotune(configs, key=[])(triton.heuristics({"stride": lambda _: 1})(gather))
    x, out = np.ones(1 << 14, np.float32), np.zeros(1 << 14, np.float32)
    run_as_usual = triton.JITFunction.run
    with lanewise.capture_triton() as launches:
        tuned[lambda meta: (x.size // meta["BLOCK"],)](out, x)
        gather[(0,)](out, x, 1, BLOCK=256)
    assert [launch.grid for launch in launches] == [(64, 1, 1)]
    assert set(out) == {1}
    assert triton.JITFunction.run is run_as_usual and not tuned.cache


def test_missing_mask_is_caught():
    with pytest.raises(lanewise.KernelError, match="test_triton.py.*out-of-bounds"):
        lanewise.run_triton(gather, (1,), np.zeros(100, np.float32), np.zeros(128, np.float32), 1, BLOCK=128)
