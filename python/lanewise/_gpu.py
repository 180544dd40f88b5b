"""An emulated card."""

import os
import sys
from functools import cache
from typing import Any

from . import _core
from ._tools import find_wheel_tools


class KernelError(_core.Error):
    """A launch was refused, or its kernel faulted. `launch` holds the report."""

    def __init__(self, launch: _core.Launch, assertions: str = "") -> None:
        causes = [
            f"{f'{finding.file}:{finding.line}: ' if finding.line else ''}{finding.rule}: {finding.evidence}"
            for finding in launch.findings
            if finding.severity == "error"
        ]
        super().__init__("\n".join([*causes, assertions]).strip())
        self.launch = launch


class Gpu:
    """A card of `lanewise gpus`, or a GPU file. Launches on one Gpu take turns, each using `threads` CPU cores."""

    def __init__(
        self,
        name: str | os.PathLike[str] = "h100",
        *,
        threads: int = 0,
        check_races: bool = False,
        instruction_limit: int = 0,
    ) -> None:
        find_wheel_tools()
        self.device = _core.Device(os.fspath(name), threads, check_races, instruction_limit)
        self.triton_caches: dict[object, Any] = {}  # for each function and autotuner that has run on it

    def __repr__(self) -> str:
        return f"Gpu({self.device.name!r})"


_named = cache(Gpu)


def as_gpu(gpu: str | Gpu) -> Gpu:
    return gpu if isinstance(gpu, Gpu) else _named(gpu)


def finish(outcome: _core.Outcome) -> _core.Launch:
    if outcome.output:
        sys.stdout.write(outcome.output.decode(errors="replace"))
    if outcome.failed:
        raise KernelError(outcome.launch, outcome.errors)
    return outcome.launch
