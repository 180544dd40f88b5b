"""Python values as the bytes of a kernel's parameters."""

import ctypes
import numbers
import operator
import struct
from typing import Any

from ._arrays import Array, Loans, as_array
from ._core import Parameter

_POINTER = struct.Struct("<Q")
_FORMATS = {
    "bool": "?",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float16": "e",
    "float32": "f",
    "float64": "d",
}


def pack_number(value: Any, dtype: str) -> bytes:
    if dtype == "bfloat16":
        (bits,) = struct.unpack("<I", pack_number(value, "float32"))
        return struct.pack("<H", (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 if value == value else 0x7FFF)
    if dtype.startswith("float"):
        try:
            return struct.pack("<" + _FORMATS[dtype], value)
        except OverflowError:
            return pack_number(value * float("inf"), dtype)
    try:
        return struct.pack("<" + _FORMATS[dtype], operator.index(value))
    except struct.error:
        raise ValueError(f"{value} does not fit in {dtype}") from None


def _raw_bytes(value: Any) -> bytes:
    """Of a NumPy scalar or record, a ctypes value or bytes."""
    try:
        return memoryview(value).tobytes()
    except TypeError:
        raise TypeError(f"a kernel cannot take a {type(value).__name__}") from None


def _pack_field(value: Any, loans: Loans) -> tuple[bytes, int]:
    """The bytes of a struct's member, and its alignment."""
    if array := as_array(value):
        return _POINTER.pack(loans.lend(array)), _POINTER.size
    if isinstance(value, tuple | list):
        return _pack_struct(value, loans)
    if value is None:
        packed = _POINTER.pack(0)
    elif type(value) in (bool, int, float):
        packed = pack_number(value, {bool: "bool", int: "int32", float: "float32"}[type(value)])
    elif isinstance(value, ctypes.Structure | ctypes.Array):
        return bytes(value), ctypes.alignment(value)
    else:
        packed = _raw_bytes(value)
    return packed, len(packed) if len(packed) in (2, 4, 8) else 1


def _pack_struct(fields: tuple[Any, ...] | list[Any], loans: Loans) -> tuple[bytes, int]:
    packed, widest = b"", 1
    for field in fields:
        member, alignment = _pack_field(field, loans)
        packed += bytes(-len(packed) % alignment) + member
        widest = max(widest, alignment)
    return packed + bytes(-len(packed) % widest), widest


def _pack_accessor(array: Array, parameter: Parameter, loans: Loans) -> bytes:
    """PyTorch's PackedTensorAccessor32 and 64: a pointer, the sizes, then the strides."""
    dimensions = [*array.shape, *(stride // array.item_bytes for stride in array.strides)]
    narrow = parameter.type.rstrip("> ").endswith(" int")
    return struct.pack(f"<Q{len(dimensions)}{'i' if narrow else 'q'}", loans.lend(array), *dimensions)


def _may_point_to(dtype: str, array: Array) -> bool:
    """Bytes may be anything, and integers of one size may differ in sign."""
    if dtype in ("", "int8", "uint8") or dtype.removeprefix("u") == array.dtype.removeprefix("u"):
        return True
    return array.dtype in ("int16", "uint16") and dtype == "bfloat16"  # NumPy has no bfloat16 of its own


def _pack_array(array: Array, parameter: Parameter, loans: Loans) -> bytes:
    is_accessor = "PackedTensorAccessor" in parameter.type
    if parameter.dtype and "*" not in parameter.type and not is_accessor:
        raise TypeError("it takes a number, not an array")
    if not _may_point_to(parameter.dtype, array):
        raise TypeError(f"it points to {parameter.dtype}, but the array holds {array.dtype}")
    return _pack_accessor(array, parameter, loans) if is_accessor else _POINTER.pack(loans.lend(array))


def _dtype_for(value: float, parameter: Parameter) -> str:
    if "*" in parameter.type:
        raise TypeError("it takes an array or None, not a number")
    guess = ("float" if isinstance(value, float) else "int" if value < 0 else "uint") + str(8 * parameter.bytes)
    # An enum has a type but no dtype, and takes an integer.
    if not parameter.dtype and (guess not in _FORMATS or (parameter.type and isinstance(value, float))):
        raise TypeError(f"it takes {parameter.bytes} bytes; give a NumPy scalar, or a struct's members as a tuple")
    return parameter.dtype or guess


def pack_argument(value: Any, parameter: Parameter, loans: Loans) -> bytes:
    is_typed_number = parameter.dtype and isinstance(value, numbers.Real)
    if type(value) in (bool, int, float) or is_typed_number:
        packed = pack_number(value, _dtype_for(value, parameter))
    elif array := as_array(value):
        packed = _pack_array(array, parameter, loans)
    else:
        packed, _ = _pack_field(value, loans)
    if len(packed) != parameter.bytes:
        raise TypeError(f"it takes {parameter.bytes} bytes, but the value has {len(packed)}")
    return packed
