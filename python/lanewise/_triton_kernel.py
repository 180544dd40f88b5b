"""Compiles a Triton function for an emulated card, and lays out its arguments as Triton's own launcher does."""

import ctypes
import hashlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend
from triton.runtime import OutOfResources, TensorWrapper
from triton.runtime.jit import compute_cache_key, create_function_from_signature
from triton.tools.tensor_descriptor import TensorDescriptor

from . import _core
from ._arguments import pack_number
from ._arrays import Array, as_array
from ._gpu import Gpu
from ._kernel import Kernel

_WARP = 32
_DTYPES = {"bool": "int1", "float8_e4m3fn": "float8e4nv", "float8_e5m2": "float8e5"}
_SCALARS = {"i1": "int8", "u1": "uint8", "bf16": "bfloat16", "fp16": "float16", "fp32": "float32", "fp64": "float64"}
_SCALARS |= {f"{sign[0]}{bits}": f"{sign}{bits}" for sign in ("int", "uint") for bits in (8, 16, 32, 64)}
# Triton numbers a tensor map's element types as the hardware does, which differs from the driver in three places.
_DRIVER_ELEMENT_TYPES = {8: 10, 9: 8, 10: 9}


class Pointer:
    """An array as Triton expects a tensor to look."""

    def __init__(self, array: Array) -> None:
        self.array = array
        self.dtype = getattr(tl, _DTYPES.get(array.dtype, array.dtype), None)
        if not isinstance(self.dtype, tl.dtype):
            raise TypeError(f"Triton has no type for an array of {array.dtype}")

    def data_ptr(self) -> int:
        return self.array.address


def _for_triton(value: Any) -> Any:
    if hasattr(value, "data_ptr"):
        return value
    if array := as_array(value):
        return Pointer(array)
    if type(value) is tuple:
        return tuple(map(_for_triton, value))
    return value.item() if type(value).__module__ == "numpy" else value


def _array_of(value: Any) -> Array | None:
    if isinstance(value, TensorWrapper):
        return _array_of(value.base)
    return value.array if isinstance(value, Pointer) else as_array(value)


class _LocatedSource(ASTSource):  # type: ignore[misc]
    """Triton's cache ignores which file a kernel is in, and would give another copy's line information."""

    def hash(self) -> str:
        return hashlib.sha256(f"{super().hash()}{self.fn.fn.__code__.co_filename}".encode()).hexdigest()


class TritonKernel:
    def __init__(self, compiled: Any, gpu: Gpu) -> None:
        self.compiled = compiled
        self._metadata = compiled.metadata
        if self._metadata.shared > gpu.device.shared_bytes_per_block:
            raise OutOfResources(self._metadata.shared, gpu.device.shared_bytes_per_block, "shared memory")
        (loaded,) = (one for one in gpu.device.load_image(compiled.asm["cubin"]) if one.mangled == compiled.name)
        self._kernel = Kernel(gpu, loaded)

    def launch(self, grid: Any, values: dict[str, Any], undo: bool) -> _core.Launch | None:
        """None for an empty grid. With `undo`, the arrays end as they began."""
        metadata = self._metadata
        x, *others = grid(values) if callable(grid) else grid
        blocks = x * metadata.num_ctas, *others
        if 0 in blocks:
            return None
        used: list[Array] = []
        maps = iter(getattr(metadata, "tensordesc_meta", None) or ())
        arguments = list(self._arguments(tuple(self.compiled.src.signature.values()), values.values(), maps, used))
        for size in metadata.global_scratch_size, metadata.profile_scratch_size:
            arguments.append(_scratch(size * math.prod(blocks)))
        saved = [(array, array.contents().raw) for array in used if undo and array.writable]
        try:
            return self._kernel(
                blocks,
                _WARP * metadata.num_warps,
                *arguments,
                shared=metadata.shared,
                cluster=metadata.num_ctas,
                cooperative=metadata.launch_cooperative_grid,
                uses=[array for array in used if array.writable],
            )
        finally:
            for array, contents in saved:
                array.contents().raw = contents

    def _arguments(self, types: Sequence[Any], values: Any, maps: Iterator[Any], used: list[Array]) -> Iterator[Any]:
        for kind, value in zip(types, values, strict=True):
            if isinstance(kind, tuple):
                yield from self._arguments(kind, value, maps, used)
            elif kind.startswith("tensordesc"):
                yield from _descriptor_arguments(value, next(maps, None), used)
            elif kind.startswith("*"):
                array = _array_of(value)
                used += [array] if array else []
                yield array or value
            elif kind != "constexpr":
                yield pack_number(value, _SCALARS[kind])


def _scratch(size: int) -> Array | None:
    if size == 0:
        return None
    alignment = 128
    room = ctypes.create_string_buffer(size + alignment)
    return Array(-(-ctypes.addressof(room) // alignment) * alignment, "uint8", 1, (size,), (1,), 0, True, room)


def _descriptor_arguments(descriptor: Any, layout: dict[str, Any] | None, used: list[Array]) -> Iterator[Any]:
    array = _array_of(descriptor.base)
    if array is None or not array.writable:
        raise TypeError("a tensor descriptor needs a writable array")
    used.append(array)
    fills_with_nan = descriptor.padding == "nan"
    if layout is None:  # before Hopper
        yield array
        yield from (pack_number(size, "int64") for size in (*descriptor.shape, *descriptor.strides))
        yield pack_number(fills_with_nan, "int8")
    else:
        yield _core.tensor_map(
            address=array.address,
            element_type=_DRIVER_ELEMENT_TYPES.get(layout["elem_type"], layout["elem_type"]),
            sizes=descriptor.shape[::-1],
            strides=[stride * layout["elem_size"] for stride in descriptor.strides[-2::-1]],
            box=layout["block_size"][::-1],
            swizzle=layout["swizzle"],
            fills_with_nan=fills_with_nan,
        )
    yield from (pack_number(size, "int32") for size in descriptor.shape)
    yield from (pack_number(stride, "int64") for stride in descriptor.strides)


def tensor_descriptor(value: Any, block_shape: Sequence[int]) -> Any:
    array = as_array(value)
    if array is None:
        raise TypeError(f"a tensor descriptor needs an array, not a {type(value).__name__}")
    strides = [stride // array.item_bytes for stride in array.strides]
    return TensorDescriptor(Pointer(array), list(array.shape), strides, list(block_shape))


def target_of(gpu: Gpu) -> Any:
    return GPUTarget("cuda", gpu.device.sm_version, _WARP)


class _Specialisations:
    """What one function has been compiled to for one card."""

    def __init__(self, function: Any, gpu: Gpu) -> None:
        self._function = function
        self._gpu = gpu
        self._backend = make_backend(target_of(gpu))
        self._bind = create_function_from_signature(function.signature, function.params, self._backend)
        self._keys: dict[Any, str] = {}
        self._kernels: dict[str, TritonKernel] = {}

    def find(self, arguments: Sequence[Any], options: dict[str, Any]) -> tuple[TritonKernel, dict[str, Any]]:
        function = self._function
        for hook in function.pre_run_hooks:
            hook(*arguments, **options)
        options = {name: _for_triton(value) for name, value in options.items()}
        options["debug"] = options.get("debug", function.debug) or triton.knobs.runtime.debug
        values, specialisation, others = self._bind(*map(_for_triton, arguments), **options)
        key = compute_cache_key(self._keys, specialisation, others)
        if key not in self._kernels:
            settled, *source = function._pack_args(self._backend, options, values, specialisation, others)
            compiled = triton.compile(_LocatedSource(function, *source), target_of(self._gpu), vars(settled))
            self._kernels[key] = TritonKernel(compiled, self._gpu)
        for (name, _), (value, scope) in function.used_global_vals.items():
            if scope.get(name) != value:
                raise RuntimeError(f"the global {name} has changed since {function.__name__} was compiled")
        return self._kernels[key], values


def specialised(
    function: Any, gpu: Gpu, arguments: Sequence[Any], options: dict[str, Any]
) -> tuple[TritonKernel, dict[str, Any]]:
    """The kernel for these arguments, and the arguments by name."""
    if function.is_gluon():
        raise _core.UnsupportedError("Gluon kernels are not supported")
    if function not in gpu.triton_caches:
        gpu.triton_caches[function] = _Specialisations(function, gpu)
    known: _Specialisations = gpu.triton_caches[function]
    return known.find(arguments, options)
