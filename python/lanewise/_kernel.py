"""One compiled kernel, and launching it."""

import operator
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from . import _core
from ._arguments import pack_argument
from ._arrays import Loans, as_array
from ._gpu import Gpu, finish

Extent = int | Sequence[int]


def _extent(value: Extent, what: str) -> tuple[int, int, int]:
    sizes = [operator.index(size) for size in (value if isinstance(value, Sequence) else [value])]
    if not 1 <= len(sizes) <= 3 or not all(0 <= size < 2**32 for size in sizes):
        raise ValueError(f"{what} must be one to three sizes, not {value!r}")
    x, y, z, *_ = *sizes, 1, 1
    return x, y, z


class Kernel:
    """Call it to launch it."""

    def __init__(self, gpu: Gpu, loaded: _core.LoadedKernel, source: str = "") -> None:
        self._gpu = gpu
        self._loaded = loaded
        self._source = source

    @property
    def name(self) -> str:
        return self._loaded.name

    @property
    def signature(self) -> str:
        return self._loaded.signature

    @cached_property
    def parameters(self) -> list[_core.Parameter]:
        return self._loaded.parameters(self._source)

    def __repr__(self) -> str:
        return f"<Kernel {self.signature}>"

    def __call__(
        self,
        grid: Extent,
        block: Extent,
        *arguments: Any,
        shared: int = 0,
        cluster: Extent = 1,
        cooperative: bool = False,
        uses: Iterable[Any] = (),
    ) -> _core.Launch:
        """Runs the kernel on the arrays in place, and returns its report.

        `shared` is the bytes of dynamic shared memory. `uses` lists the arrays that the kernel reaches only through
        addresses stored in its other arguments.
        """
        loans = Loans()
        packed = self._pack(arguments, loans)
        for value in uses:
            array = as_array(value)
            if array is None or not array.writable:
                raise TypeError("`uses` takes writable arrays")
            loans.lend(array)
        shape = _extent(grid, "grid"), _extent(block, "block"), _extent(cluster, "cluster")
        launch = finish(self._gpu.device.launch(self._loaded, *shape, shared, cooperative, packed, loans.spans()))
        if loans.wrote_to_read_only():
            raise ValueError(f"{self.name} wrote to a read-only array; the array is unchanged")
        return launch

    def _pack(self, arguments: Sequence[Any], loans: Loans) -> bytes:
        if len(arguments) != len(self.parameters):
            raise TypeError(f"{self.signature} takes {len(self.parameters)} arguments, not {len(arguments)}")
        packed = b""
        for position, (value, parameter) in enumerate(zip(arguments, self.parameters, strict=True), 1):
            try:
                packed = packed.ljust(parameter.offset, b"\0") + pack_argument(value, parameter, loans)
            except (TypeError, ValueError) as error:
                declared = f"{parameter.type} {parameter.name}".strip()
                place = f"argument {position} of {self.name}" + (f" ({declared})" if declared else "")
                raise type(error)(f"{place}: {error}") from None
        return packed
