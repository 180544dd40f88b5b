// A tensor core multiplies exactly, truncates each product and the old sum to a fixed number of bits below the
// greatest of their exponents, adds them exactly, and truncates the total. A zero is always positive.
#include "exec/tensor/product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "exec/tensor/product.cpp"
#include <hwy/foreach_target.h>

#include "exec/float/float-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lanewise::exec::HWY_NAMESPACE {
namespace {

using Int = std::int32_t;
using Columns = std::array<Plane, kMostPlanes>;

HWY_INLINE I32 exponent_code(F32 value, int least) {
  const I32 exponent = as<Int>(hn::ShiftRight<23>(as<std::uint32_t>(hn::Abs(value)))) - splat<Int>(kF32.bias());
  const I32 code = hn::IfThenElse(exponent > splat<Int>(kF32.bias()), splat<Int>(kNotFiniteExponent),
                                  hn::Max(exponent, splat<Int>(least)));
  return hn::IfThenElse(as<Int>(hn::Abs(value)) == splat<Int>(0), splat<Int>(kZeroExponent), code);
}

// Exponents are kept in both halves of a word, so that one addition can serve two rows.
HWY_INLINE U32 in_both_halves(I32 code) {
  return hn::ShiftLeft<16>(as<std::uint32_t>(code)) | (as<std::uint32_t>(code) & splat(0xffff));
}

template <Format kFormat>
HWY_INLINE void split_reals(const Lanes& chunk, Plane* planes) {
  constexpr int kBits = std::bit_ceil(kFormat.width);
  for_each_part([&](std::uint32_t first) {
#pragma GCC unroll 4
    for (int at = 0; at < 32 / kBits; ++at) {
      const U32 words = hn::ShiftRightSame(load(chunk, first), at * kBits);
      F32 value = as<float>(words & splat(~0U << (32 - kTf32.width)));
      if constexpr (kFormat != kTf32) value = unpack<kFormat>(words);
      store(as<std::uint32_t>(value), planes[at].value, first);
      store(in_both_halves(exponent_code(value, kFormat.least_exponent())), planes[at].exponent, first);
    }
  });
}

HWY_INLINE void split_integers(Element element, const Lanes& chunk, Plane* planes) {
  const int bits = bits_of(element);
  const Int sign = element == Element::kS8 || element == Element::kS4 ? 1 << (bits - 1) : 0;
  for (int at = 0; at < 32 / bits; ++at) {
    for_each_part([&](std::uint32_t first) {
      I32 value = ((as<Int>(hn::ShiftRightSame(load(chunk, first), at * bits)) & splat<Int>((1 << bits) - 1)) ^
                   splat<Int>(sign)) -
                  splat<Int>(sign);
      if (element == Element::kSignedBit) value = value + value - splat<Int>(1);
      store(as<std::uint32_t>(hn::ConvertTo(Tag<float>(), value)), planes[at].value, first);
    });
  }
}

HWY_NOINLINE HWY_FLATTEN void split(Element element, const Lanes& chunk, Plane* planes) {
  switch (element) {
    case Element::kF16: return split_reals<kF16>(chunk, planes);
    case Element::kBf16: return split_reals<kBf16>(chunk, planes);
    case Element::kTf32: return split_reals<kTf32>(chunk, planes);
    case Element::kE4M3: return split_reals<kE4M3>(chunk, planes);
    case Element::kE5M2: return split_reals<kE5M2>(chunk, planes);
    default: return split_integers(element, chunk, planes);
  }
}

void load_rows(const Arithmetic& how, const Lanes* a, const Lanes& metadata, Rows& rows) {
  const int bits = bits_of(how.a), per_chunk = 32 / bits;
  const auto split_all = [&](const Lanes* chunks) {
    for (int chunk = 0; chunk < how.chunks; ++chunk)
      for (int lower = 0; lower < 2; ++lower)
        split(how.a, chunks[chunk * how.row_groups + lower % how.row_groups], &rows[lower][chunk * per_chunk]);
  };
  if (how.sparse) {
    const DenseRows dense = expand_sparse(how, a, metadata);
    split_all(dense.values.data());
    for (int plane = 0; plane < how.chunks * per_chunk; ++plane)
      for (int lower = 0; lower < 2; ++lower)
        for (std::uint32_t lane = 0; lane < kWarpSize; ++lane)
          if ((dense.present[plane / per_chunk * 2 + lower][lane] >> plane % per_chunk * bits & 1) == 0)
            rows[lower][plane].exponent[lane] = static_cast<std::uint16_t>(kAbsentExponent) * 0x10001U;
  } else {
    split_all(a);
  }
  if (!how.negates) return;
  for (auto& planes : rows)
    for (int plane = 0; plane < how.chunks * per_chunk; ++plane)
      for (std::uint32_t& value : planes[plane].value) value ^= kSign;
}

constexpr hn::FixedTag<std::uint32_t, 4> kQuad;
using Quad = hn::Vec<decltype(kQuad)>;

// Interleaves the elements of the first four quads with those of the last four. Done once for each bit of a row's
// number, this transposes.
template <class T, std::size_t kCount>
HWY_INLINE std::array<Quad, kCount> interleaved(const std::array<Quad, kCount>& quads) {
  const hn::Repartition<T, decltype(kQuad)> tag;
  std::array<Quad, kCount> result;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kCount / 2; ++at) {
    const auto a = hn::BitCast(tag, quads[at]), b = hn::BitCast(tag, quads[at + kCount / 2]);
    result[2 * at] = hn::BitCast(kQuad, hn::InterleaveLower(tag, a, b));
    result[2 * at + 1] = hn::BitCast(kQuad, hn::InterleaveUpper(tag, a, b));
  }
  return result;
}

HWY_FLATTEN void transpose(const Lanes& from, Lanes& to) {
  std::array<Quad, 8> rows;
#pragma GCC unroll 8
  for (std::size_t row = 0; row < 8; ++row) rows[row] = hn::Load(kQuad, &from[4 * row]);
  using Half = std::uint16_t;
  rows = interleaved<Half>(interleaved<Half>(interleaved<Half>(rows)));
#pragma GCC unroll 8
  for (std::size_t row = 0; row < 8; ++row) hn::Store(rows[row], kQuad, &to[4 * row]);
}

// A lane's sums lie in columns 2q and 2q + 1, where q is its place in its quad. This puts the word w of the four even
// columns, and then of the four odd ones, at lane 8w.
HWY_INLINE Lanes by_quad(const Lanes& chunk) {
  Lanes result;
#pragma GCC unroll 2
  for (std::size_t odd = 0; odd < 2; ++odd) {
    const auto column = [&](std::size_t q) { return hn::Load(kQuad, &chunk[8 * q + 4 * odd]); };
    const auto words =
        interleaved<std::uint32_t>(interleaved<std::uint32_t>(std::array{column(0), column(1), column(2), column(3)}));
#pragma GCC unroll 4
    for (std::size_t at = 0; at < 4; ++at) hn::Store(words[at], kQuad, &result[8 * at + 4 * odd]);
  }
  return result;
}

// The part of a tile that one vector of lanes holds: four sums a lane, numbered 2 * lower + odd.
struct Tile {
  const Rows& rows;
  const Columns& columns;
  std::uint32_t first;

  // Calls `visit(a of the upper row, a of the lower row, b of the even column, b of the odd column)` for each k.
  template <Lanes Plane::*kField, class Visit>
  HWY_INLINE void for_each_k(int begin, int end, Visit visit) const {
    for (int plane = begin; plane < end; ++plane) {
      U32 upper = load(rows[0][plane].*kField, first);
      const U32 lower = load(rows[1][plane].*kField, first);
      if (kField == &Plane::exponent) upper = (upper & splat(0xffff)) | hn::ShiftLeft<16>(lower);
      const std::uint32_t* b = (columns[plane].*kField).data();
      [&]<int... kWord>(std::integer_sequence<int, kWord...>) {
        (visit(hn::Broadcast<kWord>(upper), hn::Broadcast<kWord>(lower), hn::LoadDup128(kWords, b + 8 * kWord),
               hn::LoadDup128(kWords, b + 8 * kWord + 4)),
         ...);
      }
      (std::make_integer_sequence<int, 4>());
    }
  }

  // Calls `add(sum, product)` for each k.
  template <class Add>
  HWY_INLINE void for_each_product(int begin, int end, Add add) const {
    for_each_k<&Plane::value>(begin, end, [&](U32 upper, U32 lower, U32 even, U32 odd) {
      add(0, as<float>(upper) * as<float>(even));
      add(1, as<float>(upper) * as<float>(odd));
      add(2, as<float>(lower) * as<float>(even));
      add(3, as<float>(lower) * as<float>(odd));
    });
  }

  HWY_INLINE std::array<I32, 4> greatest_exponents(int begin, int end) const {
    using Short = std::int16_t;
    auto of_even = splat<Short>(2 * kAbsentExponent), of_odd = of_even;
    for_each_k<&Plane::exponent>(begin, end, [&](U32 both, U32, U32 even, U32 odd) {
      of_even = hn::Max(of_even, as<Short>(both) + as<Short>(even));
      of_odd = hn::Max(of_odd, as<Short>(both) + as<Short>(odd));
    });
    const auto low = [](auto pair) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(as<Int>(pair))); };
    return {low(of_even), low(of_odd), hn::ShiftRight<16>(as<Int>(of_even)), hn::ShiftRight<16>(as<Int>(of_odd))};
  }
};

HWY_INLINE F32 power_of_two(I32 exponent) { return as<float>(hn::ShiftLeft<23>(exponent + splat<Int>(kF32.bias()))); }

// Without Highway's care for overflow, which the caller rules out.
HWY_INLINE I32 truncated(F32 value) {
#if HWY_TARGET <= HWY_AVX3 && HWY_ARCH_X86
  return I32{_mm512_cvttps_epi32(value.raw)};
#elif HWY_TARGET == HWY_AVX2
  return I32{_mm256_cvttps_epi32(value.raw)};
#else
  return hn::ConvertTo(Tag<Int>(), hn::IfThenElseZero(is_number(value), value));
#endif
}

// a + b, which may take 33 bits, truncated to a single. For halves, which round later, the last bit is sticky.
HWY_INLINE F32 total(const Arithmetic& how, I32 a, I32 b) {
  const I32 sum = as<Int>(as<std::uint32_t>(a) + as<std::uint32_t>(b));
  const U32 negative = as<std::uint32_t>(hn::ShiftRight<31>((a & b) | (sum & (a ^ b))));
  const U32 magnitude = (as<std::uint32_t>(sum) ^ negative) - negative;
  U32 dropped = hn::ShiftRight<24>(magnitude);
  dropped = dropped | hn::ShiftRight<1>(dropped);
  dropped = dropped | hn::ShiftRight<2>(dropped);
  dropped = dropped | hn::ShiftRight<4>(dropped);
  const U32 kept = hn::AndNot(dropped, how.half_sums ? magnitude | ((magnitude & dropped) + dropped) : magnitude);
  const F32 value =
      hn::ConvertTo(Tag<float>(), as<Int>(kept & splat(~kSign))) +
      as<float>(as<std::uint32_t>(hn::ShiftRight<31>(as<Int>(kept))) & as<std::uint32_t>(splat<float>(0x1p31F)));
  return hn::Or(value, as<float>(negative & splat(kSign)));
}

HWY_NOINLINE std::uint32_t unusual_sum(const Arithmetic& how, const Tile& tile, int begin, int end, int sum,
                                       std::uint32_t lane, Term old) {
  std::array<Term, 65> terms{old};
  std::size_t count = 1;
  for (int plane = begin; plane < end; ++plane) {
    for (std::uint32_t at = 0; at < 4; ++at) {
      const Plane &a = tile.rows[sum / 2][plane], &b = tile.columns[plane];
      const std::uint32_t in_a = lane / 4 * 4 + at, in_b = 8 * at + sum % 2 * 4 + lane % 4;
      const auto exponent = static_cast<std::int16_t>(a.exponent[in_a]);
      if (exponent != kAbsentExponent)
        terms[count++] = {double{std::bit_cast<float>(a.value[in_a])} * std::bit_cast<float>(b.value[in_b]),
                          exponent + static_cast<std::int16_t>(b.exponent[in_b])};
    }
  }
  return sum_of_terms(how, {terms.data(), count});
}

// Adds one group of products to sums that are singles.
HWY_INLINE void add_group(const Arithmetic& how, const Tile& tile, int begin, int end, Lanes* sums) {
  const int least = how.half_sums ? kF16.least_exponent() : kF32.least_exponent(), middle = (begin + end) / 2;
  std::array<I32, 4> greatest = tile.greatest_exponents(begin, end), unit, early, late;
  std::array<F32, 4> scale;
#pragma GCC unroll 4
  for (int at = 0; at < 4; ++at) {
    const F32 old = as<float>(load(sums[at], tile.first));
    greatest[at] = hn::Max(greatest[at], exponent_code(old, least));
    unit[at] = hn::Clamp(greatest[at], splat<Int>(-100), splat<Int>(120));
    scale[at] = power_of_two(splat<Int>(how.aligned_bits) - unit[at]);
    early[at] = truncated(old * scale[at]);
    late[at] = splat<Int>(0);
  }
  const auto adding_to = [&](std::array<I32, 4>& totals) {
    return [&](int at, F32 product) {
      totals[at] = as<Int>(as<std::uint32_t>(totals[at]) + as<std::uint32_t>(truncated(product * scale[at])));
    };
  };
  tile.for_each_product(begin, middle, adding_to(early));
  tile.for_each_product(middle, end, adding_to(late));

  const U32 result_bits = splat(~0U << std::max(kF32.fraction_bits - how.aligned_bits, 0));
#pragma GCC unroll 4
  for (int at = 0; at < 4; ++at) {
    const F32 sum = total(how, early[at], late[at]) * power_of_two(unit[at] - splat<Int>(how.aligned_bits));
    U32 result = how.half_sums ? as<std::uint32_t>(unpack<kF16>(pack<kF16>(sum)) + splat<float>(0))
                               : as<std::uint32_t>(sum) & result_bits;
    const LaneMask unusual =
        to_lanes(hn::And(greatest[at] != unit[at], greatest[at] > splat<Int>(kZeroExponent / 2)), tile.first);
    if (HWY_UNLIKELY(unusual != 0)) {
      Lanes mended, exponents;
      store(result, mended, tile.first);
      store(as<std::uint32_t>(exponent_code(as<float>(load(sums[at], tile.first)), least)), exponents, tile.first);
      for_each_lane(unusual, [&](std::uint32_t lane) {
        mended[lane] = unusual_sum(how, tile, begin, end, at, lane,
                                   {std::bit_cast<float>(sums[at][lane]), static_cast<Int>(exponents[lane])});
      });
      result = load(mended, tile.first);
    }
    store(result, sums[at], tile.first);
  }
}

// Singles hold each dot product of small integers exactly.
HWY_INLINE void add_integers(const Arithmetic& how, const Tile& tile, int planes, Lanes* sums) {
  std::array<F32, 4> dots;
  dots.fill(splat<float>(0));
  tile.for_each_product(0, planes, [&](int at, F32 product) { dots[at] = dots[at] + product; });
  for (int at = 0; at < how.sum_registers(); ++at) {
    I32 dot = truncated(dots[at]);
    // With bits as -1 and 1, each pair that differs takes 2 from the dot product.
    if (how.a == Element::kSignedBit) dot = hn::ShiftRight<1>(splat<Int>(4 * planes) - dot);
    const U32 old = load(sums[at], tile.first), sum = old + as<std::uint32_t>(dot);
    const Mask overflows = hn::TestBit((old ^ sum) & (as<std::uint32_t>(dot) ^ sum), splat(kSign));
    store(how.saturates ? hn::IfThenElse(overflows, splat(~kSign) + hn::ShiftRight<31>(old), sum) : sum, sums[at],
          tile.first);
  }
}

HWY_FLATTEN void accumulate(const Arithmetic& how, const Rows& rows, const Lanes* b, Lanes* sums) {
  const int per_chunk = 32 / bits_of(how.b), planes = how.chunks * per_chunk, group = how.group_chunks * per_chunk;
  Columns columns;
  for (int chunk = 0; chunk < how.chunks; ++chunk) split(how.b, by_quad(b[chunk]), &columns[chunk * per_chunk]);

  std::array<Lanes, 4> singles;
#pragma GCC unroll 1
  for (std::uint32_t first = 0; first < kWarpSize; first += kPartLanes) {
    const Tile tile{rows, columns, first};
    if (is_integer(how.a)) {
      add_integers(how, tile, planes, sums);
      continue;
    }
    for (int at = 0; how.half_sums && at < 4; ++at)
      store(as<std::uint32_t>(unpack<kF16>(hn::ShiftRightSame(load(sums[at / 2], first), at % 2 * 16))), singles[at],
            first);
    for (int begin = 0; begin < planes; begin += group)
      add_group(how, tile, begin, std::min(begin + group, planes), how.half_sums ? singles.data() : sums);
    const auto half = [&](int at) { return pack<kF16>(as<float>(load(singles[at], first))); };
    for (int at = 0; how.half_sums && at < 2; ++at)
      store(half(2 * at) | hn::ShiftLeft<16>(half(2 * at + 1)), sums[at], first);
  }
}

}  // namespace

TensorCore tensor_core() { return {load_rows, accumulate, transpose}; }

}  // namespace lanewise::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

LANEWISE_EXPORT(tensor_core)
