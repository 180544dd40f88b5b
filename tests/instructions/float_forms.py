"""Floating-point arithmetic, conversions and special functions."""

from form import kind_of, plain, snippets

ROUND = ".rn|.rz|.rm|.rp"
ROUND_TO_INTEGER = ".rni|.rzi|.rmi|.rpi"
COMPARE = ".eq|.ne|.lt|.le|.gt|.ge|.equ|.neu|.ltu|.leu|.gtu|.geu|.num|.nan"
INTEGERS = ["u8", "s8", "u16", "s16", "u32", "s32", "u64", "s64"]
AS_NUMBER = " selp.b32 %0, 1, 0, p;"
BOTH_AS_NUMBER = " selp.b32 t, 1, 0, p; selp.b32 u, 2, 0, q; or.b32 %0, t, u;"
COMBINED = "setp.lt.s32 q, %3, 0; OP p|q, %1, %2, q;" + BOTH_AS_NUMBER


def single():
    f = "f32"
    yield from plain(f"add|sub|mul {ROUND} |.ftz |.sat .f32", f, f, f)
    yield from plain(f"fma {ROUND} |.ftz |.sat .f32", f, f, f, f)
    yield from plain("min|max |.ftz |.NaN |.xorsign.abs .f32", f, f, f)
    yield from plain("abs|neg |.ftz .f32", f, f)
    yield from plain("copysign.f32", f, f, f)
    yield from plain(f"set {COMPARE} .f32.f32|.ftz.u32.f32", "b32", f, f)
    yield from plain("slct |.ftz .b32.f32", "b32", "b32", "b32", f)
    yield from snippets(COMBINED, "setp .lt|.geu .and|.or|.xor |.ftz .f32", "b32", f, f, "b32")
    yield from snippets("OP p, %1;" + AS_NUMBER, "testp .finite|.infinite|.number|.normal|.subnormal .f32", "b32", f)
    signs = "neg.f32 t, %1; abs.f32 u, %2; "
    yield from snippets(signs + "OP %0, t, u;", "add.rn|mul.rn|add.rm|min|max .f32", f, f, f)
    yield from snippets(signs + "neg.f32 u, u; OP %0, t, %3, u;", "fma .rn|.rm .f32", f, f, f, f)
    constants = "0f40490FDB|0f80000000|0f00000001|0f7F7FFFFF|0fFF800000|0f7FC00001|0fFFF00000|0f7F800001"
    for opcode in ("add.rn", "mul.rn", "max"):
        yield from snippets(opcode + ".f32 %0, %1, OP;", constants, f, f)
    yield from snippets("setp.lt.f32 p, %1, %2; selp.f32 %0, %1, OP, p;", constants, f, f, f)
    # With the number after the least normal one, the product rounds up to that.
    yield from snippets("mulOP.ftz.f32 %0, %1, 0f3F7FFFFE;", ROUND, f, f)


def double():
    f = "f64"
    yield from plain(f"add|sub|mul {ROUND} .f64", f, f, f)
    yield from plain(f"fma {ROUND} .f64", f, f, f, f)
    yield from plain("min|max|copysign .f64", f, f, f)
    yield from plain("abs|neg .f64", f, f)
    yield from plain(f"set {COMPARE} .u32.f64", "b32", f, f)
    yield from snippets(COMBINED, "setp .lt|.geu .and|.or|.xor .f64", "b32", f, f, "b32")
    signs = "neg.f64 x, %1; abs.f64 y, %2; "
    yield from snippets(signs + "OP %0, x, y;", "add.rn|mul.rn|min .f64", f, f, f)
    yield from snippets(signs + "neg.f64 y, y; OP %0, x, %3, y;", "fma .rn|.rm .f64", f, f, f, f)
    constants = "0d400921FB54442D18|0d3FF8000000000000|0d0000000100000000|0dFFF0000000000000"
    yield from snippets("fma.rn.f64 %0, %1, OP, %2;", constants, f, f, f)


def half():
    for f in ("f16", "f16x2", "bf16", "bf16x2"):
        flush, clamp = ("|.ftz", "|.sat") if f[0] == "f" else ("", "")
        yield from plain(f"add|sub|mul .rn {flush} {clamp} .{f}", f, f, f)
        yield from plain(f"fma.rn {flush} {clamp}|.relu .{f}", f, f, f, f)
        yield from plain(f"min|max {flush} |.NaN |.xorsign.abs .{f}", f, f, f)
        yield from plain(f"abs|neg {flush} .{f}", f, f)
        yield from plain(f"set .lt|.neu {flush} .u32.{f}", "b32", f, f)
    for f in ("f16x2", "bf16x2"):
        yield from plain(f"set {COMPARE} .{f}.{f}", f, f, f)
        yield from snippets(COMBINED, f"setp .lt|.geu .and|.or|.xor .{f}", "b32", f, f, "b32")
        yield from snippets(f"neg.{f} t, %1; abs.{f} u, %2; OP %0, t, u;", f"add.rn|mul.rn|max .{f}", f, f, f)
        yield from snippets("OP t, %1, %2; OP %0, t, %3;", f"min|max |.NaN .{f}", f, f, f, f)
        yield from snippets(f"mov.b32 t, OP; fma.rn.{f} %0, %1, t, %2;", "0x3c01c248|0x00017c00|0x7fff8000", f, f, f)
        yield from snippets("mov.b32 {_, h}, %1; mov.b32 t, {h, h}; OP %0, t, %2;", f"add.rn|mul.rn|min .{f}", f, f, f)
    yield from snippets("mov.b16 h, OP; mul.rn.ftz.f16 %0, %1, h;", "0x3bfe", "f16", "f16")
    yield from snippets(COMBINED.replace("p|q", "p"), "setp .gt.and|.leu.xor .f16|.bf16", "b32", "f16", "f16", "b32")


def conversions():
    for integer in INTEGERS:
        kind = kind_of(integer)
        for f in ("f16", "bf16", "f32", "f64"):
            if f != "bf16" or integer[1:] != "8":
                yield from plain(f"cvt {ROUND_TO_INTEGER} .{integer}.{f}", kind, f)
                yield from plain(f"cvt {ROUND} .{f}.{integer}", f, kind)
        yield from plain(f"cvt .rmi|.rpi .ftz.{integer}.f32", kind, "f32")
    for f in ("f16", "bf16", "f32", "f64"):
        yield from plain(f"cvt {ROUND_TO_INTEGER} .{f}.{f}", f, f)
    yield from plain(f"cvt |{ROUND_TO_INTEGER} .ftz|.sat .f32.f32", "f32", "f32")
    yield from plain("cvt.sat.f64.f64", "f64", "f64")
    yield from plain("cvt.rn.sat.f32.s32", "f32", "b32")
    yield from plain(f"cvt {ROUND} |.ftz |.sat .f32.f64", "f32", "f64")
    yield from plain(f"cvt {ROUND} |.ftz |.sat .f16.f32", "f16", "f32")
    yield from plain("cvt |.ftz .f64.f32", "f64", "f32")
    yield from plain(f"cvt {ROUND} .bf16.f32", "bf16", "f32")
    yield from plain("cvt.rn.bf16.f16", "bf16", "f16")
    yield from plain("cvt.rn.f16.bf16", "f16", "bf16")
    yield from plain("cvt.sat.f32.f16", "f32", "f16")
    for f in ("f16", "bf16"):
        yield from plain(f"cvt {ROUND} .{f}.f64", f, "f64")
        yield from plain(f"cvt |.ftz .f32.{f}", "f32", f)
        yield from plain(f"cvt.f64.{f}", "f64", f)
        yield from plain(f"cvt .rn|.rz |.relu |.satfinite .{f}x2.f32", "b32", "f32", "f32")
    yield from plain("cvt.rna |.satfinite .tf32.f32", "b32", "f32")
    yield from plain("cvt .rn|.rz |.relu .tf32.f32", "b32", "f32")
    yield from plain("cvt.rn.satfinite |.relu .e4m3x2|.e5m2x2 .f32", "b16", "f32", "f32")
    yield from plain("cvt.rn.satfinite |.relu .e4m3x2|.e5m2x2 .f16x2", "b16", "f16x2")
    yield from plain("cvt.rn |.relu .f16x2 .e4m3x2|.e5m2x2", "b32", "b16")
    upper = "mov.b32 {_, h}, %1; OP %0, h;"
    yield from snippets(upper, "cvt.f32.f16|cvt.rzi.s32.f16|cvt.rn.f32.s16|cvt.rn.f16x2.e4m3x2", "b32", "f16x2")
    yield from snippets("shr.u32 t, %1, OP; cvt.rn.f32.s8 %0, t;", "8|16|24", "f32", "bits")
    yield from snippets("neg.f32 t, %1; OP %0, t;", "cvt .rmi.s32|.rmi.f32 .f32", "b32", "f32")
    yield from snippets("abs.f64 x, %1; OP %0, x;", "cvt .rpi.s32|.rn.f32 .f64", "b32", "f64")
    yield from snippets("neg.f32 t, %1; OP %0, t;", "cvt.f64.f32", "f64", "f32")
    yield from snippets("neg.f64 x, %1; OP %0, x;", "cvt.rmi.f64.f64", "f64", "f64")
    to_bytes = "cvt.rzi.s32.f32 t, %1; cvt.rzi.s32.f32 u, %2; OP %0, t, u, %3;"
    yield from snippets(to_bytes, "cvt.pack.sat .u8|.s8 .s32.b32", "b32", "f32", "f32", "bits")


def special_functions():
    yield from plain("rcp|rsqrt|sqrt|sin|cos|ex2|lg2 .approx |.ftz .f32", "f32", "f32")
    yield from plain("tanh.approx.f32", "f32", "f32")
    yield from plain(f"rcp|sqrt {ROUND} |.ftz .f32", "f32", "f32")
    yield from plain(f"div {ROUND}|.approx|.full |.ftz .f32", "f32", "f32", "f32")
    yield from plain("rcp.approx.ftz|rsqrt.approx.ftz|rsqrt.approx .f64", "f64", "f64")
    yield from plain(f"rcp|sqrt {ROUND} .f64", "f64", "f64")
    yield from plain(f"div {ROUND} .f64", "f64", "f64", "f64")
    for f in ("f16", "f16x2", "bf16", "bf16x2"):
        yield from plain(f"tanh.approx|ex2.approx{'.ftz' * (f[0] == 'b')} .{f}", f, f)


FAMILIES = [single, double, half, conversions, special_functions]
