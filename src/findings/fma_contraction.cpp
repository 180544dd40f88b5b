#include "findings/fma_contraction.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/wording.hpp"

namespace lanewise::findings {
namespace {

// A value falls on a zero or a threshold by chance about once in 2^(significand bits). This lies well above that.
double chance_share(exec::Format format) { return std::exp2(-0.6 * format.fraction_bits); }

std::string share_text(std::uint64_t part, std::uint64_t whole) {
  return whole == 1 ? "the stored value" : fmt::format("{} of {} stored values", count_text(part), count_text(whole));
}

std::string run_text(const results::Fusion& fusion) {
  const results::FusedRun& run = *fusion.example;
  const auto text = [&](double value) { return results::value_text(value, fusion.precision); };
  const bool is_product = !run.rounded_factors.empty();
  const double leading = is_product ? run.rounded_factors[0] : run.c;
  return fmt::format("{} * {} {} {}{} gives {} fused and {} unfused, which is what a CPU without FMA computes.",
                     text(run.a), text(run.b), std::signbit(leading) ? '-' : '+', text(std::abs(leading)),
                     is_product ? " * " + text(run.rounded_factors[1]) : "", text(run.fused), text(run.unfused));
}

std::string error_text(const results::UlpError& error) {
  std::string ulps = error.worst == 0 ? "none" : fmt::format("at most {} ulp", results::ulps_text(error.worst));
  if (error.missed_zeros == 0) return ulps;
  const std::string zeros = fmt::format("{} missed", counted(error.missed_zeros, "exact zero"));
  return error.worst == 0 ? zeros : fmt::format("{}, {}", ulps, zeros);
}

std::string remarks(const results::UlpError* error, std::optional<double> cost) {
  std::vector<std::string> parts;
  if (error != nullptr) parts.push_back("error: " + error_text(*error));
  if (cost)
    parts.push_back(*cost < 1.005 ? "no predicted cost in time"
                                  : fmt::format("predicted {} slower", percent_text(*cost - 1)));
  return parts.empty() ? "" : fmt::format(" ({})", joined(parts, "; "));
}

std::string fix_text(const Contraction& line, const FixCosts& costs) {
  const std::optional<results::FormErrors>& errors = line.fusion.errors;
  const char* multiply = line.format == exec::kF64   ? "__dmul_rn"
                         : line.format == exec::kF32 ? "__fmul_rn"
                                                     : "__hmul_rn";
  const char* fma = line.format == exec::kF64 ? "fma" : line.format == exec::kF32 ? "fmaf" : "__hfma";
  std::string text = fmt::format("To round the product first, write it with {}, or build with -fmad=false{}.", multiply,
                                 remarks(errors ? &errors->unfused : nullptr, costs.unfused));
  if (errors && errors->kahan)
    text += fmt::format(
        " For accuracy, use Kahan's form of a*b - c*d: w = {0}(c, d), then {1}(a, b, -w) + {1}(-c, d, w){2}.", multiply,
        fma, remarks(&*errors->kahan, costs.kahan));
  else
    text += fmt::format(" If the fused result is the one that you want, write {}.", fma);
  if (errors)
    text += fmt::format(
        " The error as built: {}. These errors are the line's own, over {} in which the two results differ.",
        error_text(errors->fused), counted(errors->runs, "run"));
  return text;
}

}  // namespace

// On signed random data, a short expression cancels in up to a sixth of its runs.
bool is_large_share(std::uint64_t part, std::uint64_t whole) { return part != 0 && 3 * part >= whole; }

std::optional<std::string> what_matters(const Contraction& line, const Consequences& seen) {
  const measure::Differences& all = seen.all;
  const double chance = chance_share(line.format);
  const auto is_beyond = [&](std::uint64_t count, double share) {
    return static_cast<double>(count) > share * static_cast<double>(all.values);
  };
  if (line.accumulates && !line.cancels && !is_beyond(all.zero_otherwise, 0.75)) return std::nullopt;

  if (all.not_finite_as_built != 0)
    return fmt::format("makes a NaN or infinity of {}", share_text(all.not_finite_as_built, all.values));
  if (all.not_finite_otherwise != 0)
    return fmt::format("hides a NaN or infinity in {}", share_text(all.not_finite_otherwise, all.values));
  if (is_beyond(all.zero_otherwise, chance))
    return fmt::format("loses an exact zero in {}", share_text(all.zero_otherwise, all.values));
  // Thresholds are hit by chance less often than zero is passed.
  if (seen.branch_share > chance / 16 && all.far != 0)
    return fmt::format("sends a branch the other way, which changes {}", share_text(all.far, all.values));
  if (is_beyond(all.integers, chance / 16))
    return fmt::format("changes the outcome of a test or a conversion in {}", share_text(all.integers, all.values));
  if (is_beyond(all.zero_as_built, chance))
    return fmt::format("makes a zero of {}", share_text(all.zero_as_built, all.values));
  const measure::Differences& nearby = seen.nearby;
  const bool is_short = line.runs <= (line.cancels ? 8 : 3) * nearby.values;
  // Fusing moves the last bit in only about a quarter of all runs, so what tells is that nearly each such move grows.
  const bool is_magnified = 8 * nearby.far > nearby.values && 4 * nearby.far > 3 * nearby.differing;
  if (is_short && (is_magnified || is_large_share(nearby.far, nearby.values)))
    return fmt::format("changes {} by more than 2 ulps", share_text(seen.nearby.far, seen.nearby.values));
  if (line.cancels && is_large_share(all.far, std::min(all.values, line.runs / line.fusion.instructions.size())))
    return fmt::format("changes {} by more than 2 ulps", share_text(all.far, all.values));
  if (line.cancels && seen.prints_otherwise) return "changes what the kernel prints";
  if (is_beyond(all.gross, chance))
    return fmt::format("changes the sign or the magnitude of {}", share_text(all.gross, all.values));
  return std::nullopt;
}

results::Finding fma_contraction(const Contraction& line, const std::string& what_matters, const FixCosts& costs,
                                 bool origin_settled) {
  const results::Fusion& fusion = line.fusion;
  std::string evidence = fmt::format("The compiler {}fused a multiply and an add, and that {}.",
                                     origin_settled ? "" : "seems to have ", what_matters);
  if (!fusion.rounded_product.empty())
    evidence +=
        fmt::format(" {} stays exact, while {} is rounded first.", fusion.fused_product, fusion.rounded_product);
  if (fusion.example) evidence += ' ' + run_text(fusion);
  return {.rule = "fma-contraction",
          .file = fusion.file,
          .line = fusion.line,
          .instructions = fusion.instructions,
          .evidence = std::move(evidence),
          .fix = fix_text(line, costs)};
}

}  // namespace lanewise::findings
