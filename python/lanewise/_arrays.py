"""Where the memory of a NumPy array, a tensor or any other DLPack producer lies."""

import ctypes
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from . import _core


class Array(NamedTuple):
    address: int
    dtype: str
    item_bytes: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    offset: int  # from the start of the allocation that it is a view of
    writable: bool
    owner: object

    def extent(self) -> tuple[int, int]:
        """The address of its lowest byte, and that past its highest."""
        if 0 in self.shape:
            return self.address, self.address
        low, high = self.address, self.address + self.item_bytes
        for size, stride in zip(self.shape, self.strides, strict=True):
            if stride < 0:
                low += (size - 1) * stride
            else:
                high += (size - 1) * stride
        return low, high

    def contents(self) -> ctypes.Array[ctypes.c_char]:
        low, high = self.extent()
        return (ctypes.c_char * (high - low)).from_address(low)


@cache
def _dtype_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def _numpy_array(value: Any) -> Array:
    if not value.dtype.isnative or value.dtype.hasobject:
        raise TypeError(f"a kernel cannot read an array of dtype {value.dtype}")
    whole = value
    while hasattr(whole.base, "flags"):
        whole = whole.base
    address = value.ctypes.data
    offset = 0 if whole is value else address - whole.ctypes.data
    dtype = _dtype_name(value.dtype)
    return Array(address, dtype, value.itemsize, value.shape, value.strides, offset, value.flags.writeable, value)


def _tensor(value: Any) -> Array:
    if not value.is_cpu:
        raise TypeError(f"a tensor is on {value.device}; kernels run here on CPU tensors")
    size = value.element_size()
    strides = tuple(stride * size for stride in value.stride())
    offset = value.storage_offset() * size
    return Array(value.data_ptr(), _dtype_name(value.dtype), size, tuple(value.shape), strides, offset, True, value)


def _exported(value: object) -> Array:
    held = _core.Exported(value)
    strides = tuple(stride * held.item_bytes for stride in held.strides)
    return Array(held.address, held.dtype, held.item_bytes, tuple(held.shape), strides, 0, held.writable, held)


def as_array(value: Any) -> Array | None:
    """None where the value is no array."""
    if isinstance(value, Array):
        return value
    if not hasattr(value, "__dlpack__"):
        return None
    if hasattr(value, "storage_offset"):
        return _tensor(value)
    return _numpy_array(value) if hasattr(value, "ctypes") else _exported(value)


class Loans:
    """The arrays that one launch may touch."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []
        self._stand_ins: list[tuple[Array, Array]] = []

    def lend(self, array: Array) -> int:
        """Returns the address for the kernel. A read-only array is copied, as a store to it could end the process."""
        if not array.writable:
            original = array
            low, high = array.extent()
            room = ctypes.create_string_buffer(high - low + 32)
            start = ctypes.addressof(room) + (low - ctypes.addressof(room)) % 16
            ctypes.memmove(start, low, high - low)
            array = array._replace(address=start + array.address - low, owner=room)
            self._stand_ins.append((original, array))
        self.arrays.append(array)
        return array.address

    def wrote_to_read_only(self) -> bool:
        return any(original.contents().raw != copy.contents().raw for original, copy in self._stand_ins)

    def spans(self) -> list[tuple[int, int, int]]:
        """Each stretch's start, size and offset in its allocation, in the order of lending, with overlaps joined."""
        return [(low, high - low, offset) for _, low, high, offset in sorted(_joined(self.arrays))]


def _joined(arrays: Iterable[Array]) -> list[tuple[int, int, int, int]]:
    joined: list[tuple[int, int, int, int]] = []
    by_address = sorted((*array.extent(), order, array.offset - array.address) for order, array in enumerate(arrays))
    for low, high, order, to_offset in by_address:
        if joined and low < joined[-1][2]:
            first, start, end, offset = joined.pop()
            joined.append((min(first, order), start, max(end, high), offset))
        elif low < high:
            joined.append((order, low, high, max(low + to_offset, 0)))
    return joined
