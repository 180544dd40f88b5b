"""Integer and bit operations, and atomics."""

from form import kind_of, plain, snippets, spellings

TYPES = ["u16", "s16", "u32", "s32", "u64", "s64"]


def arithmetic():
    for name in TYPES:
        k = kind_of(name)
        yield from plain(f"add|sub|mul.lo|mul.hi|min|max .{name}", k, k, k)
        yield from plain(f"mad.lo|mad.hi|sad .{name}", k, k, k, k)
        yield from plain(f"set .eq|.ne|.lt|.le|.gt|.ge .u32.{name}", "b32", k, k)
        yield from plain(f"div|rem .{name}", k, k, k)
    for name in ("s16", "s32", "s64"):
        yield from plain(f"abs|neg .{name}", kind_of(name), kind_of(name))
    w = "b32"
    yield from plain("add|sub .sat.s32", w, w, w)
    yield from plain("mad.hi.sat.s32|mad24.hi.sat.s32", w, w, w, w)
    yield from plain("mul24 .lo|.hi .u32|.s32", w, w, w)
    yield from plain("mul.wide .u16|.s16", w, "b16", "b16")
    yield from plain("mul.wide .u32|.s32", "b64", w, w)
    yield from plain("mad.wide .u32|.s32", "b64", w, w, "b64")
    yield from plain("dp4a|dp2a.lo|dp2a.hi .u32|.s32 .u32|.s32", w, "bits", "bits", w)
    combined = "setp.lt.s32 q, %3, 0; OP p|q, %1, %2, !q; selp.b32 t, 1, 0, p; selp.b32 u, 2, 0, q; or.b32 %0, t, u;"
    yield from snippets(combined, "setp .lt|.ne .and|.or|.xor .s64", w, "b64", "b64", w)
    for to in [*TYPES, "u8", "s8"]:
        for source in ("s16", "u32", "s32", "s64"):
            narrows = int(to[1:]) < int(source[1:]) or (to[0] != source[0] and (to[0] == "u" or to[1:] == source[1:]))
            yield from plain(f"cvt {'|.sat' * narrows} .{to}.{source}", kind_of(to), kind_of(source))
    yield from plain("cvt.pack.sat .u16|.s16 .s32", w, w, w)
    yield from plain("cvt.pack.sat .u8|.s8|.u4|.s4|.u2|.s2 .s32.b32", w, w, w, "bits")


def carry_chains():
    for k, t in (("b32", "32"), ("b64", "64")):
        for op in ("add", "sub"):
            chain = f"{op}.cc.OP %0, %3, %4; {op}c.cc.OP %1, %5, %6; {op}c.OP %2, 0, 0;"
            yield from snippets(chain, f"u{t}", f"{k} {k} {k}", k, k, k, k)
        chain = "mad.lo.cc.OP %0, %3, %4, %5; madc.hi.cc.OP %1, %3, %4, %6; addc.OP %2, 0, 0;"
        yield from snippets(chain, f"u{t}|s{t}", f"{k} {k} {k}", k, k, k, k)
        chain = "mad.hi.cc.OP %0, %3, %4, %5; madc.lo.cc.OP %1, %3, %6, %4; madc.hi.OP %2, %5, %6, %3;"
        yield from snippets(chain, f"u{t}|s{t}", f"{k} {k} {k}", k, k, k, k)
    x = "b64"
    yield from snippets("OP x, %1, %2; OP %0, x, %3;", "add|sub .s64", x, x, x, x)
    yield from snippets("shl.b64 x, %1, OP; add.s64 %0, x, %2;", "1|7|31|35", x, x, x)
    yield from snippets("cvt.s64.s32 x, %1; shl.b64 x, x, OP; sub.s64 %0, %2, x;", "0|3", x, "b32", x)
    yield from snippets("cvt.s64.s32 x, %1; shl.b64 x, x, OP; add.s64 %0, %2, x;", "0|3", x, "b32", x)
    yield from snippets("OP t, %1, 5; add.s32 %0, t, %2;", "shl.b32|shr.u32|shr.s32", "b32", "b32", "b32")


def bit_operations():
    for bits in (16, 32, 64):
        k = f"b{bits}"
        yield from plain(f"and|or|xor .{k}", k, k, k)
        yield from plain(f"not|cnot .{k}", k, k)
        yield from plain(f"shl.b{bits}|shr.u{bits}|shr.s{bits}", k, k, "count")
    for bits in (32, 64):
        k = f"b{bits}"
        yield from plain(f"popc|clz .{k}", "b32", k)
        yield from plain(f"bfind |.shiftamt .u{bits}|.s{bits}", "b32", k)
        yield from plain(f"brev.{k}", k, k)
        yield from plain(f"bfe .u{bits}|.s{bits}", k, k, "count", "count")
        yield from plain(f"bfi.{k}", k, k, k, "count", "count")
    w = "bits"
    yield from plain("shf .l|.r .clamp|.wrap .b32", w, w, w, "count")
    yield from plain("prmt.b32 |.f4e|.b4e|.rc8|.ecl|.ecr|.rc16", w, w, w, w)
    yield from plain("bmsk .clamp|.wrap .b32", w, "count", "count")
    yield from plain("szext .clamp|.wrap .u32|.s32", w, w, "count")
    yield from snippets("and.b32 t, %2, 31; fns.b32 %0, %1, t, OP;", "-3|0|2", w, w, "count")
    yield from snippets("lop3.b32 %0, %1, %2, %3, OP;", "0x01|0x1b|0x6a|0x96|0xca|0xe8|0xfe", w, w, w, w)


def video():
    w, pair = "bits", "b16x2"
    yield from plain("vadd|vsub|vabsdiff|vmin|vmax .u32.u32.u32|.s32.s32.u32 |.sat", "b32", "b32", "b32")
    yield from plain("vabsdiff .u32.u32.u32|.s32.s32.s32 .add|.min", "b32", "b32", "b32", "b32")
    yield from plain("vshl|vshr .u32.u32.u32|.s32.s32.u32 .clamp|.wrap", w, w, "count")
    yield from plain("vadd|vsub|vavrg|vabsdiff|vmax 2|4 .u32.u32.u32|.s32.s32.s32 |.sat|.add", w, w, w, w)
    yield from plain("vset 2|4 .u32.u32|.s32.s32 .lt|.eq", w, w, w, w)
    yield from snippets("OP %0, %1.b1, %2.h1, %3;", "vmad .u32.u32.u32|.s32.s32.s32 |.sat|.shr7", w, w, w, w)
    yield from plain("add|min|max .u16x2|.s16x2", pair, pair, pair)
    for k, unsigned, signed in (("b32", ".u32", ".s32"), (pair, ".u16x2", ".s16x2")):
        yield from plain(f"min|max .relu{signed}", k, k, k)
        for t, relu in ((unsigned, ""), (signed, ""), (signed, ".relu")):
            for op in ("min", "max"):
                yield from snippets(f"OP t, %1, %2; {op}{relu}{t} %0, t, %3;", f"add|{op} {t}", k, k, k, k)
    for t in ("u32", "s32"):
        with_predicate = f"setp.ge.{t} p, %2, %3; OP %0, %2, %3; selp.b32 %1, 1, 0, p;"
        yield from snippets(with_predicate, f"min|max .{t}", "b32 b32", "b32", "b32")


def atomics():
    operations = {
        "b32": "add.u32|min.u32|min.s32|max.u32|max.s32|inc.u32|dec.u32|and.b32|or.b32|xor.b32|exch.b32",
        "b64": "add.u64|min.u64|min.s64|max.u64|max.s64|and.b64|or.b64|xor.b64|exch.b64",
        "f32": "add.f32",
        "f64": "add.f64",
        **{f: f"add.noftz.{f}" for f in ("f16", "f16x2", "bf16", "bf16x2")},
    }
    for space in ("global", "shared"):
        for k, pattern in [*operations.items(), ("b16", "")]:
            t = "b32" if k.endswith("x2") else "b" + k[-2:]
            around = f"st.volatile.{space}.{t} [%2], %3; {{}} ld.volatile.{space}.{t} %1, [%2];".format
            if pattern:
                yield from snippets(around(f"atom.{space}.OP %0, [%2], %4;"), pattern, f"{k} {k}", space, k, k)
            if k == t:
                yield from snippets(
                    around(f"atom.{space}.OP %0, [%2], %4, %5;"), f"cas.{t}", f"{k} {k}", space, k, k, k
                )
            if pattern and space == "global":
                reductions = "|".join(word for word in spellings(pattern) if not word.startswith("exch"))
                reduce = around(f"red.global.OP [%2], %4; mov.{t} %0, 0;")
                yield from snippets(reduce, reductions, f"{k} {k}", space, k, k)
    for k, pattern in (("f32", "add"), ("f16x2", "add|min|max .noftz"), ("bf16x2", "add|min|max .noftz")):
        vector = (
            "st.volatile.global.v2.b32 [%2], {%3, %5}; atom.global.OP {t, u}, [%2], {%4, %6}; "
            "ld.volatile.global.v2.b32 {%0, %1}, [%2];"
        )
        yield from snippets(vector, f"{pattern} .v2.{k}", f"{k} {k}", "global", k, k, k, k)


FAMILIES = [arithmetic, carry_chains, bit_operations, video, atomics]
