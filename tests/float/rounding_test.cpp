// Seeded operands through each SIMD target, against MPFR.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <random>

// MPFR declares its functions for intmax_t only after <cstdint>.
#include <mpfr.h>

#include "exec/executor.hpp"
#include "exec/float/scalar.hpp"
#include "float/one_instruction.hpp"

namespace lanewise::exec {
namespace {

constexpr int kWarps = 200;

struct Mode {
  std::string suffix;
  mpfr_rnd_t rounding;
};
const Mode kModes[] = {{"", MPFR_RNDN}, {".RM", MPFR_RNDD}, {".RP", MPFR_RNDU}, {".RZ", MPFR_RNDZ}};

struct Number {
  explicit Number(mpfr_prec_t precision, double start = 0) {
    mpfr_init2(value, precision);
    mpfr_set_d(value, start, MPFR_RNDN);
  }
  ~Number() { mpfr_clear(value); }
  Number(const Number&) = delete;
  Number& operator=(const Number&) = delete;
  mpfr_t value;
};

// What `compute` gives in the format, subnormals and overflow included.
double in_format(Format format, mpfr_rnd_t rounding, const std::function<int(mpfr_ptr)>& compute) {
  Number result(format.fraction_bits + 1);
  const int inexact = compute(result.value);
  const mpfr_exp_t least = mpfr_get_emin(), greatest = mpfr_get_emax();
  mpfr_set_emin(format.least_exponent() - format.fraction_bits + 1);
  mpfr_set_emax(format.bias() + 1);
  mpfr_subnormalize(result.value, mpfr_check_range(result.value, inexact, rounding), rounding);
  mpfr_set_emin(least);
  mpfr_set_emax(greatest);
  return mpfr_get_d(result.value, MPFR_RNDN);
}

double fused(Format format, mpfr_rnd_t rounding, double a, double b, double c) {
  return in_format(format, rounding, [&](mpfr_ptr to) {
    return mpfr_fma(to, Number(53, a).value, Number(53, b).value, Number(53, c).value, rounding);
  });
}

bool same(double a, double b) { return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b); }

class EachTarget : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!choose_simd_target(GetParam())) GTEST_SKIP() << "this CPU lacks the target";
  }

  // Short significands make ties, and small or moderate exponents make subnormals and carries.
  std::uint64_t draw(Format format) {
    std::uint64_t bits = random_() >> (64 - format.width) & ~std::uint64_t{0}
                                                                << random_() % (2 * format.fraction_bits) / 2;
    const std::uint64_t exponents[] = {bits / format.least_normal(), format.bias() + random_() % 8 - 4,
                                       format.bias() / 2 - random_() % 6, random_() % 3};
    return (bits & ~format.infinity()) | (exponents[random_() % 4] * format.least_normal() & format.infinity());
  }

  // The instruction reads R2, R4 and R6, and writes R0. Lanes that are off must keep their value.
  void check(const std::string& text, Format from, Format to,
             const std::function<double(double, double, double)>& expected) {
    OneInstruction one(text);
    for (int warp = 0; warp < kWarps; ++warp) {
      for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
        const std::uint64_t a = draw(from), b = draw(from),
                            cancelling = encode(from, -decode(from, a) * decode(from, b)) ^ random_() % 2;
        one.set(0, lane, 1);
        one.set(2, lane, a);
        one.set(4, lane, b);
        one.set(6, lane, lane % 4 == 0 ? cancelling : draw(from));
      }
      const LaneMask lanes = warp % 4 == 0 ? random_() | 1 : kAllLanes;
      one.run(lanes);
      for_each_lane(~lanes, [&](std::uint32_t lane) { ASSERT_EQ(one.get(0, lane), 1U) << text; });
      for_each_lane(lanes, [&](std::uint32_t lane) {
        const double a = decode(from, one.get(2, lane)), b = decode(from, one.get(4, lane)),
                     c = decode(from, one.get(6, lane));
        ASSERT_PRED2(same, decode(to, one.get(0, lane)), expected(a, b, c))
            << text << std::hexfloat << " of " << a << ", " << b << ", " << c;
      });
      if (HasFailure()) return;
    }
  }

  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

TEST_P(EachTarget, SumsAndProductsRoundOnce) {
  for (const auto& [letter, own] : {std::pair{std::string("F"), kF32}, {"D", kF64}}) {
    for (const Mode& mode : kModes) {
      const Format format = own;
      const double zero = mode.rounding == MPFR_RNDD ? 0.0 : -0.0;
      check(letter + "FMA" + mode.suffix + " R0, R2, R4, R6", format, format,
            [&](double a, double b, double c) { return fused(format, mode.rounding, a, b, c); });
      check(letter + "ADD" + mode.suffix + " R0, -R2, |R6|", format, format,
            [&](double a, double, double c) { return fused(format, mode.rounding, -a, 1, std::abs(c)); });
      check(letter + "MUL" + mode.suffix + " R0, R2, R4", format, format,
            [&](double a, double b, double) { return fused(format, mode.rounding, a, b, zero); });
    }
  }
}

TEST_P(EachTarget, HalvesRoundOnce) {
  for (const auto& [suffix, own] : {std::pair{std::string(), kF16}, {".BF16_V2", kBf16}}) {
    const Format format = own;
    check("HFMA2" + suffix + " R0, R2, R4, R6", format, format,
          [&](double a, double b, double c) { return fused(format, MPFR_RNDN, a, b, c); });
    check("HADD2" + suffix + " R0, R2, R6", format, format,
          [&](double a, double, double c) { return fused(format, MPFR_RNDN, a, 1, c); });
    check("HMUL2" + suffix + " R0, R2, R4", format, format,
          [&](double a, double b, double) { return fused(format, MPFR_RNDN, a, b, -0.0); });
  }
}

TEST_P(EachTarget, ScaledProductsRoundOnce) {
  check("FMUL.D8 R0, R2, R4", kF32, kF32,
        [](double a, double b, double) { return fused(kF32, MPFR_RNDN, a / 8, b, -0.0); });
  check("FMUL.M2.RZ R0, R2, R4", kF32, kF32,
        [](double a, double b, double) { return fused(kF32, MPFR_RNDZ, a * 2, b, -0.0); });
}

TEST_P(EachTarget, ConversionsRound) {
  const std::pair<std::string, Format> formats[] = {{".F64", kF64}, {".F32", kF32}, {".F16", kF16}, {".BF16", kBf16}};
  for (const auto& to : formats)
    for (const auto& from : formats)
      for (const Mode& mode : kModes)
        if (to.second != from.second && from.second.width >= 32)
          check("F2F" + to.first + from.first + mode.suffix + " R0, R2", from.second, to.second,
                [&](double a, double, double) {
                  return in_format(to.second, mode.rounding,
                                   [&](mpfr_ptr result) { return mpfr_set_d(result, a, mode.rounding); });
                });
}

TEST_P(EachTarget, IntegersRound) {
  for (const Mode& mode : kModes) {
    for (const std::string type : {".U32", ".S32", ".U64", ".S64"}) {
      OneInstruction one("I2F" + type + mode.suffix + " R0, R2");
      for (std::uint32_t count = 0; count < kWarps * kWarpSize; ++count) {
        const std::uint64_t bits = random_() >> random_() % 64 << random_() % 64;
        one.set(2, 0, bits);
        one.run(1);
        const std::int64_t value = type == ".S32"   ? std::int64_t{static_cast<std::int32_t>(bits)}
                                   : type == ".U32" ? bits & 0xffffffff
                                                    : bits;
        ASSERT_PRED2(same, decode(kF32, one.get(0, 0)),
                     in_format(kF32, mode.rounding,
                               [&](mpfr_ptr to) {
                                 return type == ".U64" ? mpfr_set_uj(to, bits, mode.rounding)
                                                       : mpfr_set_sj(to, value, mode.rounding);
                               }))
            << type << mode.suffix << " of " << bits;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Float, EachTarget, testing::Values("portable", "avx2", "avx512"));

}  // namespace
}  // namespace lanewise::exec
