"""Sends the launches of Triton kernels to an emulated card."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ._core import Error, Launch
from ._gpu import Gpu, as_gpu

# Triton's driver and classes belong to the whole process.
_capturing = threading.RLock()


@contextmanager
def _replaced(owner: object, **attributes: object) -> Iterator[None]:
    before = {name: vars(owner)[name] for name in attributes if name in vars(owner)}
    for name, value in attributes.items():
        setattr(owner, name, value)
    try:
        yield
    finally:
        for name in attributes:
            if name in before:
                setattr(owner, name, before[name])
            else:
                delattr(owner, name)


class _Capture:
    """Stands in for Triton's driver, and for its ways to run and to time a kernel."""

    def __init__(self, gpu: Gpu) -> None:
        from . import _triton_kernel

        self._compiler = _triton_kernel
        self._gpu = gpu
        self._trial: list[Launch] | None = None
        self.launches: list[Launch] = []

    def get_current_target(self) -> Any:
        return self._compiler.target_of(self._gpu)

    def run(self, function: Any, /, *arguments: Any, grid: Any, warmup: bool, **options: Any) -> Any:
        kernel, values = self._compiler.specialised(function, self._gpu, arguments, options)
        if not warmup:
            launch = kernel.launch(grid, values, undo=self._trial is not None)
            if launch:
                (self.launches if self._trial is None else self._trial).append(launch)
        return kernel.compiled

    def milliseconds_of(self, call: Callable[[], None], quantiles: tuple[float, ...]) -> list[float]:
        self._trial = []
        try:
            call()
            return [sum(launch.nanoseconds for launch in self._trial) / 1e6] * len(quantiles)
        finally:
            self._trial = None


@contextmanager
def capture_triton(gpu: str | Gpu = "h100") -> Iterator[list[Launch]]:
    """Inside it, `kernel[grid](...)` runs on CPU arrays, and adds its report to the list.

    An autotuned kernel takes the configuration with the shortest predicted time.
    """
    from triton.runtime import Autotuner, JITFunction, driver

    card = as_gpu(gpu)
    capture = _Capture(card)

    def run(function: Any, /, *arguments: Any, **options: Any) -> Any:
        return capture.run(function, *arguments, **options)

    def tune(tuner: Any, /, *arguments: Any, **options: Any) -> Any:
        best = card.triton_caches.setdefault(tuner, {})  # the tuner's own choices are for the machine's real GPU
        with _replaced(tuner, cache=best, cache_results=False, do_bench=capture.milliseconds_of):
            return tune_as_usual(tuner, *arguments, **options)

    with _capturing:
        tune_as_usual = getattr(Autotuner.run, "original", Autotuner.run)
        vars(tune)["original"] = tune_as_usual
        with _replaced(driver, _active=capture), _replaced(JITFunction, run=run), _replaced(Autotuner, run=tune):
            yield capture.launches


def tensor_descriptor(array: Any, block_shape: Sequence[int]) -> Any:
    """Triton's TensorDescriptor.from_tensor, for arrays that are not PyTorch's."""
    from . import _triton_kernel

    return _triton_kernel.tensor_descriptor(array, block_shape)


def run_triton(kernel: Any, grid: Any, /, *arguments: Any, gpu: str | Gpu = "h100", **options: Any) -> Launch:
    """Does `kernel[grid](*arguments, **options)` on CPU arrays, in place, and returns its report."""
    if not hasattr(kernel, "warmup"):
        raise TypeError(f"{kernel!r} is not a @triton.jit function")
    with capture_triton(gpu) as launches:
        kernel[grid](*arguments, **options)
    if not launches:
        raise Error("nothing was launched: the grid is empty, or TRITON_INTERPRET is set")
    return launches[0]
