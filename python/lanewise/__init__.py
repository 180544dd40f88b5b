"""Run and profile CUDA and Triton kernels on NumPy arrays and CPU tensors, with no GPU."""

from ._core import Error, Figures, Finding, Launch, LineFigures, UnsupportedError
from ._core import version as __version__
from ._cuda import Module, load
from ._gpu import Gpu, KernelError
from ._kernel import Kernel
from ._triton import capture_triton, run_triton, tensor_descriptor

__all__ = [
    "Error",
    "Figures",
    "Finding",
    "Gpu",
    "Kernel",
    "KernelError",
    "Launch",
    "LineFigures",
    "Module",
    "UnsupportedError",
    "__version__",
    "capture_triton",
    "load",
    "run_triton",
    "tensor_descriptor",
]
