"""Matrix loads, stores and products."""

from itertools import count

from form import Form, plain, spellings

BITS = {"b1": 1, "u4": 4, "s4": 4, "u8": 8, "s8": 8, "e4m3": 8, "e5m2": 8, "f16": 16, "bf16": 16}


def matrix_kind(name):
    return "bits" if name[0] in "us" or name == "b1" else "matrix." + name.replace("tf32", "f32")


def fragment(name, elements):
    """The kind of each register that holds a thread's `elements` of a matrix."""
    return (matrix_kind(name),) * (elements * BITS.get(name, 32) // 32)


def vectors(*fragments):
    numbers = count()
    return ["{" + ", ".join(f"%{next(numbers)}" for _ in registers) + "}" for registers in fragments]


def metadata_kind(name):
    return "one_of_two" if name == "tf32" else "two_of_four"


def moves():
    yield from plain("movmatrix.sync.aligned.m8n8.trans.b16", "bits", "bits")
    for n in (1, 2, 4):
        registers = ("bits",) * n
        first, second = vectors(registers, registers)
        for shape in spellings(f".sync.aligned.m8n8.x{n} |.trans .shared.b16"):
            load = f"and.b32 t, %{n}, 0x7ff0; add.u32 t, t, %{n + 1}; ldmatrix{shape} {first}, [t];"
            yield Form(load, registers, ("bits", "tile"), "bits")
            store = f"stmatrix{shape} [%{2 * n}], {second}; bar.warp.sync -1; "
            load = f"ldmatrix{shape.replace('.trans', '')} {first}, [%{2 * n}]; bar.warp.sync -1;"
            yield Form(store + load, registers, (*registers, "shared"))


def mma(m, k, types, options="", operation="", selector=None):
    d, a, b = types.split(".")
    sparse = selector is not None
    sums = fragment(d, m // 4)
    left, right = fragment(a, m * k // (64 if sparse else 32)), fragment(b, k // 4)
    arguments, operands = vectors(sums, left, right, sums), left + right + sums
    if sparse:
        arguments += [f"%{len(sums + operands)}", str(selector)]
        operands += (metadata_kind(a),)
    opcode = f"mma{'.sp::ordered_metadata' * sparse}.sync.aligned.m{m}n8k{k}.row.col{options}.{types}.{d}{operation}"
    return Form(f"{opcode} {', '.join(arguments)};", sums, operands)


def warp_products():
    for types, depths in (("f32.f16.f16", 8), ("f16.f16.f16", 8), ("f32.bf16.bf16", 8), ("f32.tf32.tf32", 4)):
        yield from (mma(16, k, types) for k in (depths, 2 * depths))
        yield from (mma(16, 2 * depths, types, selector=selector) for selector in (0, 3))
        yield from (mma(16, 4 * depths, types, selector=selector) for selector in (0, 1))
    yield from (mma(16, 32, types) for types in spellings("f32|f16 .e4m3|.e5m2 .e4m3|.e5m2"))
    yield mma(16, 64, "f32.e4m3.e5m2", selector=0)
    yield from (mma(m, k, "f64.f64.f64") for m, k in ((8, 4), (16, 4), (16, 8), (16, 16)))
    yield from (mma(m, 4, "f64.f64.f64", operation=mode) for m in (8, 16) for mode in (".rz", ".rm", ".rp"))
    for bits in (8, 4):
        k = 128 // bits
        for types, options in ((f"s32.s{bits}.u{bits}", ""), (f"s32.u{bits}.s{bits}", ".satfinite")):
            yield from (mma(m, depth, types, options) for m, depth in ((8, k), (16, k), (16, 2 * k)))
    yield from (mma(16, k, "s32.s8.u8", selector=selector) for k, selector in ((32, 0), (32, 1), (64, 0)))
    for operation in (".and.popc", ".xor.popc"):
        yield from (mma(m, k, "s32.b1.b1", operation=operation) for m, k in ((8, 128), (16, 128), (16, 256)))


def descriptor(register, tile, start, swizzle):
    leading, stride = (2048, 1024) if swizzle else (128, 256)
    fields = swizzle << 62 | stride // 16 << 32 | leading // 16 << 16
    return (
        f"add.u32 t, {tile}, {start}; bfe.u32 t, t, 4, 14; cvt.u64.u32 {register}, t; "
        f"or.b64 {register}, {register}, {fields:#x}; "
    )


def wgmma(n, types, tail, swizzle=0, start=0, in_registers=False, accumulate=1, selector=None):
    d, a, b = types.split(".")[:3]
    sparse = selector is not None
    sums = fragment(d, n // 2)
    left = (matrix_kind(a),) * 4 * in_registers
    results, initial, registers = vectors(sums, sums, left)
    operands = sums + left + (metadata_kind(a),) * sparse + ("tile",)
    tile = len(sums + operands) - 1
    k = (512 if sparse else 256) // BITS.get(a, 32)
    pairs = zip(results.strip("{}").split(", "), initial.strip("{}").split(", "), strict=True)
    ptx = (
        "".join(f"mov.b32 {to}, {source}; " for to, source in pairs)
        + descriptor("x", f"%{tile}", start, swizzle)
        + descriptor("y", f"%{tile}", start + 16384, swizzle)
        + f"wgmma.fence.sync.aligned; wgmma.mma_async{'.sp' * sparse}.sync.aligned.m64n{n}k{k}.{types} {results}, "
        + f"{registers if in_registers else 'x'}, y, {f'%{tile - 1}, {selector}, ' * sparse}{accumulate}{tail}; "
        + "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
    )
    return Form(ptx, sums, operands, matrix_kind(b))


def warpgroup_products():
    for swizzle in range(4):
        yield wgmma(16, "f32.f16.f16", ", 1, 1, 0, 0", swizzle, start=32 * (swizzle in (1, 2)))
        yield wgmma(80, "f16.f16.f16", ", 1, 1, 1, 1", swizzle, accumulate=0)
    for types in ("f32.f16.f16", "f16.f16.f16", "f32.bf16.bf16"):
        yield wgmma(8, types, ", -1, 1, 1", 1, in_registers=True)
        yield wgmma(8, types, ", 1, -1, 1, 0", 2)
    for types in ["f32.tf32.tf32", *spellings("f32|f16 .e4m3|.e5m2 .e4m3|.e5m2")]:
        yield wgmma(8, types, ", 1, 1", 1, in_registers=True)
    yield wgmma(16, "f32.tf32.tf32", ", -1, 1", 3)
    yield wgmma(16, "f32.e4m3.e4m3", ", 1, -1", 2)
    yield wgmma(8, "s32.s8.u8", "", 1, in_registers=True)
    yield wgmma(16, "s32.u8.s8.satfinite", "", 0)
    yield wgmma(8, "s32.b1.b1.and.popc", "", 1)
    yield wgmma(8, "f32.f16.f16", ", 1, 1, 0", 1, in_registers=True, selector=1)
    yield wgmma(8, "f32.bf16.bf16", ", 1, 1, 0, 1", 1, selector=0)
    yield wgmma(8, "f32.tf32.tf32", ", 1, 1", 0, selector=0)
    yield wgmma(8, "f32.e4m3.e4m3", ", 1, 1", 2, selector=0)
    yield wgmma(8, "s32.s8.s8", "", 1, in_registers=True, selector=0)


FAMILIES = [moves, warp_products, warpgroup_products]
