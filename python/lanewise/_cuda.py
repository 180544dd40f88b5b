"""Kernels from CUDA sources and from compiled files."""

import ctypes
import os
from collections.abc import Iterable, Iterator

from . import _core
from ._gpu import Gpu, as_gpu
from ._kernel import Kernel

_SOURCE_ENDINGS = (".cu", ".cpp", ".cc", ".cxx", ".c")


class Module:
    """The kernels of one file. Index it by name; a template's instance or an overload by as much as tells it apart."""

    def __init__(self, gpu: Gpu, loaded: list[_core.LoadedKernel], source: str = "") -> None:
        self._gpu = gpu
        self._loaded = list({kernel.mangled: kernel for kernel in loaded}.values())
        self._source = source
        self._by_name: dict[str, Kernel] = {}

    def __iter__(self) -> Iterator[Kernel]:
        return (self[kernel.mangled] for kernel in self._loaded)

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._by_name:
            self._by_name[name] = Kernel(self._gpu, self._find(name), self._source)
        return self._by_name[name]

    def variable(self, name: str) -> memoryview:
        """The bytes of a __device__ or __constant__ variable, to read or write."""
        for kernel in self._loaded:
            if found := self._gpu.device.variable(kernel, name):
                address, size = found
                contents = (ctypes.c_char * size).from_address(address)
                vars(contents)["owner"] = self  # the memory is the card's
                return memoryview(contents).cast("B")
        raise KeyError(f"there is no variable named {name}")

    def _find(self, name: str) -> _core.LoadedKernel:
        found = [kernel for kernel in self._loaded if name in (kernel.name, kernel.mangled)]
        if not found and not name.isidentifier():
            found = [kernel for kernel in self._loaded if name.replace(" ", "") in kernel.signature.replace(" ", "")]
        if len(found) == 1:
            return found[0]
        choices = "; ".join(kernel.signature for kernel in (found or self._loaded)[:20])
        raise KeyError(f"{name} names {len(found) or 'no'} kernels. There are: {choices}")


def _torch_flags() -> list[str]:
    """What PyTorch passes to nvcc for an extension, made to work with its CPU-only builds."""
    import sysconfig

    from torch.utils import cpp_extension

    folders = [*cpp_extension.include_paths(), sysconfig.get_path("include")]
    definitions = ["-DTORCH_EXTENSION_NAME=extension", "-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE"]
    return [*(f"-I{folder}" for folder in folders), *definitions, *cpp_extension.COMMON_NVCC_FLAGS]


def load(
    code: str | os.PathLike[str] | bytes,
    *,
    gpu: str | Gpu = "h100",
    include: Iterable[str | os.PathLike[str]] = (),
    define: Iterable[str] = (),
    nvcc_flags: Iterable[str] = (),
) -> Module:
    """Loads the kernels of a CUDA source, PTX, cubin, fat binary, object or library; or of the bytes of a compiled one.

    A source is compiled with nvcc, once. One that includes PyTorch's headers is given those of the installed PyTorch.
    """
    card = as_gpu(gpu)
    source = ""
    if isinstance(code, bytes):
        loaded = card.device.load_image(code)
    else:
        path = os.fspath(code)
        flags = list(nvcc_flags)
        if path.endswith(_SOURCE_ENDINGS):
            with open(path, encoding="utf-8", errors="replace") as file:
                source = file.read()
        if any(f"#include {quote}{folder}/" in source for folder in ("torch", "ATen", "c10") for quote in '<"'):
            flags += _torch_flags()
        loaded = card.device.load_file(path, [os.fspath(folder) for folder in include], list(define), flags)
    if not loaded:
        raise _core.Error("there is no kernel in it; a template needs an instantiation or a launch")
    return Module(card, loaded, source)
