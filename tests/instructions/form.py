"""One way of writing an instruction, as inline PTX."""

from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True)
class Form:
    """In `ptx`, the results are numbered from %0 and the operands follow. Both are given by kind.

    Besides the kinds in operands.py, an operand may be an address: "global" or "shared" for 16 bytes that are the
    thread's own, or "tile" for the block's 32 KB of shared memory, which holds values of the kind `tile`.
    """

    ptx: str
    results: tuple[str, ...]
    operands: tuple[str, ...]
    tile: str = ""


def spellings(pattern):
    """Every choice of the words in a pattern: "add |.ftz .f32" gives add.f32 and add.ftz.f32."""
    return ["".join(words) for words in product(*(part.split("|") for part in pattern.split()))]


def plain(pattern, result, *operands):
    """Each spelling as one instruction with one result."""
    arguments = ", ".join(f"%{n}" for n in range(len(operands) + 1))
    return [Form(f"{opcode} {arguments};", (result,), operands) for opcode in spellings(pattern)]


def snippets(template, pattern, results, *operands):
    """Each spelling in place of OP in a few instructions. These may use predicates p, q and registers t, u, x, y, h."""
    return [Form(template.replace("OP", word), tuple(results.split()), operands) for word in spellings(pattern)]


def kind_of(ptx_type):
    """The kind of operand that holds a PTX type such as s8 or f16x2."""
    if ptx_type[0] == "f" or ptx_type.startswith("bf"):
        return ptx_type
    return "b16" if ptx_type[1:] == "8" else "b" + ptx_type[1:]
