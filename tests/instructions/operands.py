"""Seeded operand values that favour boundaries. The first 1024 cases pair every two special values."""

import random
from dataclasses import dataclass
from functools import partial

CASES = 4096
BLOCK = 128


@dataclass(frozen=True)
class Format:
    exponent_bits: int
    fraction_bits: int

    @property
    def bits(self):
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def bias(self):
        return (1 << self.exponent_bits - 1) - 1

    def number(self, negative, exponent, fraction=0):
        field = min(max(exponent + self.bias, 0), 2 * self.bias)
        return negative << self.bits - 1 | field << self.fraction_bits | fraction

    def specials(self):
        unit = 1 << self.fraction_bits
        one, infinity, half = self.number(0, 0), (2 * self.bias + 1) * unit, unit // 2
        either_sign = [0, 1, unit - 1, unit, one - unit, one, one + half, self.number(0, 31), infinity - 1, infinity]
        nans = [infinity + half + 1, infinity + half + 2 | 1 << self.bits - 1, infinity + 3]
        others = [unit + 1, one - 1, one + 1, one + unit, one + unit + half // 2]
        powers = [self.number(0, exponent) for exponent in (15, 32, 63, -self.fraction_bits - 1)]
        return [x | sign << self.bits - 1 for x in either_sign for sign in (0, 1)] + nans + others + powers


F16, BF16, F32, F64 = Format(5, 10), Format(8, 7), Format(8, 23), Format(11, 52)
E4M3, E5M2 = Format(4, 3), Format(5, 2)


def between(source, low, high):
    return low + source.getrandbits(32) % (high - low + 1)


def pick(source, choices):
    return choices[between(source, 0, len(choices) - 1)]


def patterned(source, bits):
    """Random bits, often ending in a run of zeros or ones, which makes ties and long carries."""
    value, run = source.getrandbits(bits), (1 << between(source, 0, bits)) - 1
    return pick(source, [value, value, value & ~run, value & ~run, value | run, value & ~run | 1])


def special(specials, source, case, slot):
    return specials[case >> 5 * slot & 31] if slot < 2 else pick(source, specials)


def real(form, source, case, slot):
    if case < 1024:
        return special(form.specials(), source, case, slot)
    edge = form.bias
    spans = [(-2, 2)] * 4 + [(-27, 17), (0, 65), (-152, -120), (120, 129), (-edge, 3 - edge), (-edge, edge)]
    exponent = between(source, *pick(source, spans))
    if abs(exponent) > edge:
        exponent = between(source, -edge, edge)
    return form.number(source.getrandbits(1), exponent, patterned(source, form.fraction_bits))


def integer(bits, source, case, slot):
    top = 1 << bits - 1
    if case < 1024:
        edges = [1, 2, 3, 31, 32, 0x7F, 0x80, 0xFF, 0x100, 0x7FFF, 0x8000, 0xFFFF, 0x1000001, top - 1, top // 2]
        return special([0, top, *edges, *(-x for x in edges)], source, case, slot) % (2 * top)
    value = patterned(source, pick(source, [bits, between(source, 1, bits)]))
    return pick(source, [value, -value]) % (2 * top)


def element(form, source, case, _slot):
    """A matrix element. Each block has its own range, so that few sums drown in one large term or a NaN."""
    low = -form.bias
    spans = [(0, 0), (-2, 2), (-7, 5), (-14, 7), (low, low + 3), (low // 2 - 6, low // 2), (low, -low), (-1, 1)]
    regime = case // BLOCK % 16
    if regime == 7 and between(source, 0, 40) == 0:
        return pick(source, form.specials())
    if regime >= 8 and between(source, 0, 3) > 0:
        return source.getrandbits(1) << form.bits - 1
    return form.number(
        source.getrandbits(1), between(source, *spans[regime % 8]), patterned(source, form.fraction_bits)
    )


def packed(draw, bits, source, case, slot):
    """Fills 32 bits. Only the lowest element follows the order of the special values."""
    return sum(draw(source, case, slot + 2 * part) << part * bits for part in range(32 // bits))


def nibbles(choices, source, _case, _slot):
    return sum(pick(source, choices) << shift for shift in range(0, 32, 4))


# Each kind of operand: its width in bits, and how to draw one.
KINDS = {
    "f16": (16, partial(real, F16)),
    "bf16": (16, partial(real, BF16)),
    "f16x2": (32, partial(packed, partial(real, F16), 16)),
    "bf16x2": (32, partial(packed, partial(real, BF16), 16)),
    "f32": (32, partial(real, F32)),
    "f64": (64, partial(real, F64)),
    "b16": (16, partial(integer, 16)),
    "b32": (32, partial(integer, 32)),
    "b64": (64, partial(integer, 64)),
    "b16x2": (32, partial(packed, partial(integer, 16), 16)),
    "bits": (32, lambda source, *_: source.getrandbits(32)),
    "count": (32, lambda source, *_: between(source, 0, pick(source, [8, 33, 33, 70, 255]))),
    "matrix.f16": (32, partial(packed, partial(element, F16), 16)),
    "matrix.bf16": (32, partial(packed, partial(element, BF16), 16)),
    "matrix.e4m3": (32, partial(packed, partial(element, E4M3), 8)),
    "matrix.e5m2": (32, partial(packed, partial(element, E5M2), 8)),
    "matrix.f32": (32, partial(element, F32)),
    "matrix.f64": (64, partial(element, F64)),
    "two_of_four": (32, partial(nibbles, [0b0100, 0b1000, 0b1100, 0b1001, 0b1101, 0b1110])),
    "one_of_two": (32, partial(nibbles, [0b0100, 0b1110])),
}


def column(kind, slot):
    """The value of one operand in every case."""
    source = random.Random(f"{kind} {slot}")
    return [KINDS[kind][1](source, case, slot) for case in range(CASES)]
