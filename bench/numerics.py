#!/usr/bin/env python3
"""Times `lanewise numerics` against `lanewise profile` on the corpus, in CPU seconds."""

import argparse
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

CORPUS = Path("tests/programs/corpus")


def cpu_seconds(command: str, source: Path) -> float:
    """The lesser of two runs, since the first may have to build."""
    times = []
    for _ in range(2):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with tempfile.TemporaryDirectory() as folder:
            call = ["build/bin/lanewise", command, "-I", str(CORPUS), "-o", f"{folder}/report.json", str(source)]
            subprocess.run(call, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, default=sorted(CORPUS.rglob("*.cu")))
    ratios = []
    for source in parser.parse_args().sources:
        profile, numerics = cpu_seconds("profile", source), cpu_seconds("numerics", source)
        ratios.append(numerics / profile)
        print(f"{source}: profile {profile:.2f} s, numerics {numerics:.2f} s, {ratios[-1]:.1f} times", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f} times, worst {max(ratios):.1f}")


if __name__ == "__main__":
    main()
