#!/usr/bin/env python3
"""Record Nsight Compute's counters for the Triton examples. Needs a GPU, PyTorch, Triton and ncu.

measure_triton.py OUT.json
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import measure

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples" / "triton"))
TIMED_RUNS = 3


def launch_all(repeats: int) -> None:
    import torch
    from triton.tools.tensor_descriptor import TensorDescriptor
    from workloads import workloads

    for make in workloads(TensorDescriptor.from_tensor).values():
        work = make(lambda array: torch.from_numpy(array).cuda())
        for _ in range(repeats):
            work.kernel[work.grid](*work.arguments, **work.options)
        torch.cuda.synchronize()


def record(out: Path) -> None:
    import triton
    from triton.tools.tensor_descriptor import TensorDescriptor
    from workloads import workloads

    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "launch_all"
        program.symlink_to(Path(__file__).resolve())
        os.environ["LAUNCH_REPEATS"] = "1"
        launches = measure.profile(program, measure.COUNTERS)
        os.environ["LAUNCH_REPEATS"] = str(TIMED_RUNS)
        timed = iter(measure.profile(program, measure.TIMES))
    for launch in launches:
        runs = [next(timed)["metrics"] for _ in range(TIMED_RUNS)]
        launch["metrics"] |= {name: statistics.median(run[name] for run in runs) for name in measure.TIMES}
    device = subprocess.check_output(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"], text=True).strip()
    named = dict(zip(workloads(TensorDescriptor.from_tensor), launches, strict=True))
    out.write_text(json.dumps({"device": device, "triton": triton.__version__, "launches": named}, indent=1) + "\n")


if __name__ == "__main__":
    if "LAUNCH_REPEATS" in os.environ:
        launch_all(int(os.environ["LAUNCH_REPEATS"]))
    elif len(sys.argv) == 2:
        record(Path(sys.argv[1]))
    else:
        sys.exit(__doc__)
