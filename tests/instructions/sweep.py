"""Builds a program that runs instruction forms on many operands. Run this file on a GPU to record its results."""

import hashlib
import subprocess
import tempfile
from array import array
from pathlib import Path

import float_forms
import integer_forms
import tensor_forms
from operands import BLOCK, CASES, KINDS, column

HERE = Path(__file__).parent
RECORD = HERE / "h100.txt"
FAMILIES = {
    family.__name__: list(family())
    for module in (integer_forms, float_forms, tensor_forms)
    for family in module.FAMILIES
}
TEMPORARIES = ".reg .pred p, q; .reg .b32 t, u; .reg .b64 x, y; .reg .b16 h;"
CONSTRAINTS = {16: "h", 32: "r", 64: "l"}
ADDRESSES = {
    "global": '"l"(__cvta_generic_to_global(scratch + i))',
    "shared": '"r"(std::uint32_t(__cvta_generic_to_shared(own_shared + threadIdx.x)))',
    "tile": '"r"(std::uint32_t(__cvta_generic_to_shared(tile)))',
}
FORMS_PER_KERNEL = 24  # The compiler's time grows faster than a kernel's length.
SLOTS = 8  # Operands past this many share their values with earlier ones.


def words(kind):
    return 2 if KINDS[kind][0] == 64 else 1


def operand_columns(form):
    """The kind and slot of each operand, with None for an address."""
    slots = iter(range(len(form.operands)))
    return [None if kind in ADDRESSES else (kind, next(slots) % SLOTS) for kind in form.operands]


class Sweep:
    def __init__(self, forms, folder):
        self.forms, self.folder = forms, folder
        self.columns, self.result_columns = {}, 0

    def _column(self, key):
        return self.columns.setdefault(key, len(self.columns)) * CASES

    def _statement(self, form):
        lines, outputs, inputs, stores = [], [], [], []
        if form.tile:
            lines.append(f"fill_tile(in + {self._column((form.tile, SLOTS))});")
        for n, kind in enumerate(form.results):
            bits = KINDS[kind][0]
            lines.append(f"std::uint{bits}_t d{n};")
            outputs.append(f'"={CONSTRAINTS[bits]}"(d{n})')
            for word in range(words(kind)):
                stores.append(f"out[{self.result_columns * CASES}] = d{n} >> {32 * word};")
                self.result_columns += 1
        for kind, key in zip(form.operands, operand_columns(form), strict=True):
            if key:
                bits = KINDS[kind][0]
                inputs.append(f'"{CONSTRAINTS[bits]}"(std::uint{bits}_t(own[{self._column(key)}]))')
            else:
                inputs.append(ADDRESSES[kind])
        lines.append(f'asm volatile("{{ {TEMPORARIES} {form.ptx} }}" : {", ".join(outputs)} : {", ".join(inputs)});')
        return "{ " + " ".join(lines + stores) + " }\n"

    def build(self, *flags):
        """Returns the command that runs the forms."""
        source, names = f'#define CASES {CASES}\n#define BLOCK {BLOCK}\n#include "driver.cuh"\n', []
        for first in range(0, len(self.forms), FORMS_PER_KERNEL):
            names.append(f"forms_{first}")
            source += (
                f"__global__ void {names[-1]}(const std::uint64_t* in, std::uint32_t* out, uint4* scratch) {{\n"
                "int i = blockIdx.x * BLOCK + threadIdx.x; const std::uint64_t* own = in + i; out += i;\n"
                f"{''.join(map(self._statement, self.forms[first : first + FORMS_PER_KERNEL]))}}}\n"
            )
        arguments = f"{{{', '.join(names)}}}, {len(self.columns)}, {self.result_columns}, paths"
        source += f"int main(int, char** paths) {{ return run({arguments}); }}\n"

        self.folder.mkdir(parents=True, exist_ok=True)
        program, operands = self.folder / "sweep", self.folder / "operands"
        program.with_suffix(".cu").write_text(source)
        operands.write_bytes(b"".join(array("Q", column(*key)).tobytes() for key in self.columns))
        target = "-gencode=arch=compute_90a,code=sm_90a"
        subprocess.run(["nvcc", target, *flags, "-I", HERE, program.with_suffix(".cu"), "-o", program], check=True)
        return [program, operands, self.folder / "results"]

    def record_lines(self):
        """Each form, after a digest of its results in the last run."""
        with (self.folder / "results").open("rb") as results:
            for form in self.forms:
                yield f"{digest(results.read(4 * CASES * sum(map(words, form.results))))} {form.ptx}"


def digest(data):
    return hashlib.sha256(data).hexdigest()[:12]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sweep = Sweep([form for forms in FAMILIES.values() for form in forms], Path(scratch))
        subprocess.run(sweep.build(), check=True)
        RECORD.write_text("".join(line + "\n" for line in sweep.record_lines()))
