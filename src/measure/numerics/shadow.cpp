#include "measure/numerics/shadow.hpp"

#include <cstring>
#include <numbers>

#include "exec/warp_access.hpp"
#include "measure/numerics/shadow_memory.hpp"

namespace lanewise::measure {
namespace {

using exec::Format;
using exec::LaneMask;
using exec::Lanes;
using exec::Warp;
using Kind = FloatStep::Kind;

constexpr std::uint32_t kMostInspectedInBlock = 256;
constexpr std::array<Lanes, 8> kNoErrors{};

std::uint64_t bits_at(const Lanes* words, Format format, std::uint32_t lane) {
  return words[0][lane] | (format.width == 64 ? std::uint64_t{words[1][lane]} << 32 : 0);
}

// One lane of an operand, with its signs applied.
struct Precise {
  double value, error;
};
[[gnu::always_inline]] inline Precise precise_at(const exec::Tracked& operand, Format format, std::uint32_t lane,
                                                 int shift = 0) {
  const int top = format.width == 64 ? 32 : 0;
  const std::uint64_t raw = bits_at(operand.value, format, lane);
  const std::uint64_t changes = (raw & std::uint64_t{~operand.keep} << top) ^ std::uint64_t{operand.flip} << top;
  return {value_of(format, (raw ^ changes) >> shift),
          value_of(error_format(format), (bits_at(operand.error, format, lane) ^ changes) >> shift)};
}

std::uint32_t shuffled_lane(int mode, std::uint32_t lane, std::uint32_t b, std::uint32_t c) {
  const std::uint32_t segment = c >> 8 & 31, bound = (lane & segment) | (c & 31 & ~segment);
  b &= 31;
  const auto from = static_cast<int>(std::array{(lane & segment) | (b & ~segment), lane - b, lane + b, lane ^ b}[mode]);
  return (mode == 1 ? from >= static_cast<int>(bound) : from <= static_cast<int>(bound)) ? from : lane;
}

class BlockShadow final : public exec::BlockObserver {
 public:
  BlockShadow(const Plan& plan, WrittenMemory& memory, std::uint32_t threads, Sightings& all)
      : BlockObserver(kSteps | kGlobalAccesses | kSharedAccesses | kLocalAccesses),
        plan_(plan),
        warps_((threads + exec::kWarpSize - 1) / exec::kWarpSize),
        living_threads_(threads),
        all_(all),
        memory_(memory),
        own_{std::vector<Sightings::Counts>(plan.tallied.size())} {}

  void before(std::uint32_t instruction, Warp& warp, LaneMask lanes) override {
    if (lanes == 0) return;
    if (&warp != warp_) enter(warp);
    const FloatStep& step = plan_.steps[instruction];
    if (step.idiom) check_idiom(plan_.idioms[*step.idiom], lanes);
    switch (step.kind) {
      case Kind::kSum: return add(step, lanes);
      case Kind::kFunction: return begin_function(step, lanes);
      case Kind::kSelect: return select(step, lanes);
      case Kind::kPermute: return permute(step, lanes);
      case Kind::kShuffle: return shuffle(step, lanes);
      case Kind::kExit: return leave(lanes);
      default:
        if (step.adds_singles) added_errors_ = *errors_of(step.terms[0].real.slot);
        return clear(step, lanes);
    }
  }

  void after(std::uint32_t instruction, Warp& /*warp*/, LaneMask lanes) override {
    if (in_function_) end_function(plan_.steps[instruction], lanes);
  }

  void accessed(const exec::Access& access) override {
    const FloatStep& step = plan_.steps[access.instruction];
    const bool is_plain = step.kind == Kind::kAccess;
    if (access.kind != exec::AccessKind::kLoad)
      memory_.store(access, step, is_plain ? errors_of(step.terms[0].real.slot) : nullptr);
    else if (is_plain && step.words * 4 >= access.bytes)
      memory_.load(access, result_errors(step));
    if (step.adds_singles && access.space == exec::Space::kGlobal)
      memory_.add_singles(access, warp_->read(step.terms[0].real.slot), added_errors_);
  }

  void finish(const exec::BlockSummary& /*summary*/) override {
    all_.add(own_);
    memory_.finish();
  }

 private:
  static constexpr std::size_t kKeptWords = 4;  // two factors that may be doubles

  [[gnu::noinline]] void enter(Warp& warp) {
    const std::size_t rows = plan_.registers + kKeptWords * plan_.kept_products;
    if (storage_.empty()) storage_.resize(warps_ * rows + 1);
    warp_ = &warp;
    errors_ = &storage_[exec::warp_index(warp) * rows];
  }

  // An observer outlives its block by a long while, so its room is given back as the last thread ends.
  [[gnu::noinline]] void leave(LaneMask lanes) {
    living_threads_ -= std::popcount(lanes);
    if (living_threads_ != 0) return;
    storage_ = std::vector<Lanes>();
    warp_ = nullptr;
    memory_.forget_own();
  }

  const Lanes* errors_of(exec::Slot slot) const {
    return slot < exec::kFirstRegister ? kNoErrors.data() : errors_ + (slot - exec::kFirstRegister) / sizeof(Lanes);
  }
  Lanes* result_errors(const FloatStep& step) const {
    return errors_ + (step.to - exec::kFirstRegister) / sizeof(Lanes);
  }
  Lanes* kept_factors(const FloatStep& step) const { return errors_ + plan_.registers + kKeptWords * *step.kept; }

  exec::Tracked tracked(const Term& term) const {
    return {&warp_->read(term.real.slot), errors_of(term.real.slot), term.real.keep, term.real.flip};
  }

  void clear(const FloatStep& step, LaneMask lanes) const {
    for (int at = 0; at < step.words; ++at) {
      Lanes& errors = result_errors(step)[at];
      if (lanes == exec::kAllLanes)
        errors = {};
      else
        exec::for_each_lane(lanes, [&](std::uint32_t lane) { errors[lane] = 0; });
    }
  }

  void set(const FloatStep& step, LaneMask lanes, const Lanes& errors, int at_word = 0) const {
    Lanes& to = result_errors(step)[at_word];
    if (lanes == exec::kAllLanes)
      to = errors;
    else
      exec::for_each_lane(lanes, [&](std::uint32_t lane) { to[lane] = errors[lane]; });
  }

  [[gnu::noinline]] void select(const FloatStep& step, LaneMask lanes) const {
    const LaneMask first = warp_->read(step.predicate);
    for (int at = 0; at < step.words; ++at) {
      for (int operand = 0; operand < 2; ++operand) {
        const LaneMask chosen = lanes & (operand == 0 ? first : ~first);
        if (chosen == 0) continue;
        const exec::Tracked from = tracked(step.terms[operand]);
        Lanes errors;
        for (std::uint32_t lane = 0; lane < exec::kWarpSize; ++lane)
          errors[lane] = from.error[at][lane] ^ (from.value[at][lane] & ~from.keep) ^ from.flip;
        set(step, chosen, errors, at);
      }
    }
  }

  [[gnu::noinline]] void permute(const FloatStep& step, LaneMask lanes) const {
    const Lanes &low = *errors_of(step.terms[0].real.slot), &high = *errors_of(step.terms[2].real.slot),
                &choices = warp_->read(step.terms[1].real.slot);
    Lanes errors{};
    for (std::uint32_t byte = 0; byte < 4; ++byte)
      for (std::uint32_t lane = 0; lane < exec::kWarpSize; ++lane)
        errors[lane] |= ((low[lane] | std::uint64_t{high[lane]} << 32) >> 8 * (choices[lane] >> 4 * byte & 7) & 0xff)
                        << 8 * byte;
    set(step, lanes, errors);
  }

  [[gnu::noinline]] void shuffle(const FloatStep& step, LaneMask lanes) const {
    const Lanes &from = *errors_of(step.terms[0].real.slot), &b = warp_->read(step.terms[1].real.slot),
                &c = warp_->read(step.terms[2].real.slot);
    Lanes errors;
    for (std::uint32_t lane = 0; lane < exec::kWarpSize; ++lane)
      errors[lane] = from[shuffled_lane(step.shuffle_mode, lane, b[lane], c[lane])];
    set(step, lanes, errors);
  }

  void note_birth(std::uint32_t tally, std::initializer_list<double> operands, double result) {
    const bool is_nan = std::isnan(result);
    if (std::isfinite(result) ||
        std::ranges::any_of(operands, [&](double x) { return is_nan ? std::isnan(x) : !std::isfinite(x); }))
      return;
    Sightings::Births& births = own_.births[{tally, is_nan}];
    if (births.runs++ == 0) births = {operands, result, 1};
  }

  void add(const FloatStep& step, LaneMask lanes) {
    std::array operands{tracked(step.terms[0]), tracked(step.terms[1]), tracked(step.terms[2])};
    if (step.from.width == 16)
      for (std::size_t at = 0; at < operands.size(); ++at) swizzle(operands[at], step.terms[at], &swizzled_[2 * at]);
    if (step.kept && !step.is_watched) keep_factors(step, operands);
    const exec::SumFacts facts = step.track(operands, lanes, result_errors(step));
    if (step.is_anchor) clear(step, lanes);
    Sightings::Counts& counts = own_.counts[step.tally];
    counts.runs += facts.runs;
    counts.bits_lost += facts.bits_lost;
    counts.most_bits_lost = std::max(counts.most_bits_lost, facts.most_bits_lost);
    counts.differing += facts.differing;
    if (step.is_watched && facts.differs != 0 && (facts.far != 0 || counts.inspected == 0))
      inspect(step, operands, facts, counts);
    if (facts.not_finite == 0 || step.is_quiet) return;
    for_each_run(step, operands, facts.not_finite, [&](double a, double b, double c, std::uint32_t, int) {
      note_birth(step.tally, {a, b, c}, fused_in(step.from, a, b, c));
    });
  }

  static void swizzle(exec::Tracked& operand, const Term& term, Lanes* room) {
    if (term.shifts[0] != term.shifts[1]) return;
    for (std::uint32_t lane = 0; lane < exec::kWarpSize; ++lane) {
      room[0][lane] = ((*operand.value)[lane] >> term.shifts[0] & 0xffff) * 0x10001;
      room[1][lane] = ((*operand.error)[lane] >> term.shifts[0] & 0xffff) * 0x10001;
    }
    operand.value = room;
    operand.error = room + 1;
  }

  void keep_factors(const FloatStep& step, const std::array<exec::Tracked, 3>& operands) const {
    for (std::size_t factor = 0; factor < 2; ++factor)
      std::copy_n(operands[factor].value, step.words, kept_factors(step) + 2 * factor);
  }

  template <class Visit>
  static void for_each_run(const FloatStep& step, const std::array<exec::Tracked, 3>& operands, LaneMask lanes,
                           Visit visit) {
    exec::for_each_lane(lanes, [&](std::uint32_t lane) {
      for (int shift = 0; shift < 32; shift += step.from.width) {
        const auto value = [&](int at) { return precise_at(operands[at], step.from, lane, shift).value; };
        visit(value(0), value(1), value(2), lane, shift);
      }
    });
  }

  [[gnu::noinline]] void inspect(const FloatStep& step, const std::array<exec::Tracked, 3>& operands,
                                 const exec::SumFacts& facts, Sightings::Counts& counts) {
    counts.far += std::popcount(facts.far);
    if (counts.inspected >= (step.accumulates ? 1 : kMostInspectedInBlock)) return;
    FusedRuns& runs = own_.fused_runs[step.tally];
    for_each_run(
        step, operands, facts.far != 0 ? facts.far : facts.differs & -facts.differs,
        [&](double a, double b, double c, std::uint32_t lane, int shift) {
          const auto factor = [&](std::size_t at) {
            return value_of(step.from, bits_at(kept_factors(step) + 2 * at, step.from, lane) >> shift);
          };
          runs.add(step.from, a, b, c, step.kept ? std::optional(std::array{factor(0), factor(1)}) : std::nullopt);
          ++counts.inspected;
        });
  }

  [[gnu::noinline]] void check_idiom(const IdiomCheck& idiom, LaneMask lanes) {
    const exec::Tracked first = tracked(idiom.terms[0]), second = tracked(idiom.terms[1]);
    exec::for_each_lane(lanes, [&](std::uint32_t lane) {
      const double x = precise_at(first, idiom.format, lane).value, y = precise_at(second, idiom.format, lane).value;
      if (idiom.function == Function::kRoot && x >= 0) return;
      const double result = rounded_to(idiom.format, evaluate(idiom.function, x, y));
      idiom.function == Function::kDivide ? note_birth(idiom.tally, {x, y}, result)
                                          : note_birth(idiom.tally, {x}, result);
    });
  }

  // A function's result is known only afterwards, and may have replaced its operand by then.
  [[gnu::noinline]] void begin_function(const FloatStep& step, LaneMask lanes) {
    for (int at = 0; at < step.operands; ++at) {
      const exec::Tracked operand = tracked(step.terms[at]);
      const int shift = step.from.width == 16 ? step.terms[at].shifts[0] : 0;
      exec::for_each_lane(
          lanes, [&](std::uint32_t lane) { arguments_[at][lane] = precise_at(operand, step.from, lane, shift); });
    }
    in_function_ = true;
  }

  [[gnu::noinline]] void end_function(const FloatStep& step, LaneMask lanes) {
    in_function_ = false;
    const Format format = step.to_format;
    const LaneMask minimum = warp_->read(step.predicate);
    const int results = step.function == Function::kConvert ? step.operands : 1;
    Lanes* errors = result_errors(step);
    exec::for_each_lane(lanes, [&](std::uint32_t lane) {
      std::uint64_t terms = 0;
      for (int at = 0; at < results; ++at) {
        Precise x = arguments_[at][lane];
        if (const Precise y = arguments_[1][lane];
            step.function == Function::kExtreme &&
            (y.value + y.error < x.value + x.error) == ((minimum >> lane & 1) != 0))
          x = y;
        const double result = value_of(format, bits_at(&warp_->read(step.to), format, lane) >> 16 * at);
        const double error = step.function <= Function::kExtreme
                                 ? (x.value - result) + x.error
                                 : evaluate(step.function, x.value + x.error, 0) - result;
        if (!std::isfinite(result) && !step.is_quiet && step.function != Function::kExtreme)
          note_birth(step.tally, {x.value}, result);
        if (!(std::abs(error) < 0x1p127) || step.is_anchor) continue;
        terms |= format.width == 64
                     ? std::bit_cast<std::uint64_t>(error)
                     : std::bit_cast<std::uint32_t>(static_cast<float>(error)) >> (32 - format.width) << 16 * at;
      }
      errors[0][lane] = static_cast<std::uint32_t>(terms);
      if (format.width == 64) errors[1][lane] = terms >> 32;
    });
  }

  const Plan& plan_;
  std::uint32_t warps_, living_threads_;
  Sightings& all_;
  ShadowMemory memory_;
  Sightings own_;
  std::vector<Lanes> storage_;  // for each warp, its registers' error terms and then its kept factors
  Warp* warp_ = nullptr;
  Lanes* errors_ = nullptr;
  bool in_function_ = false;
  std::array<std::array<Precise, exec::kWarpSize>, 2> arguments_{};
  std::array<Lanes, 6> swizzled_{};
  Lanes added_errors_{};
};

class UnwatchedBlock final : public exec::BlockObserver {
 public:
  UnwatchedBlock(const Plan& plan, WrittenMemory& memory)
      : BlockObserver(kGlobalAccesses), plan_(plan), memory_(memory) {}

  void accessed(const exec::Access& access) override {
    if (access.kind != exec::AccessKind::kLoad)
      note_writers(memory_, access, plan_.steps[access.instruction], kUnwatched);
  }

 private:
  const Plan& plan_;
  WrittenMemory& memory_;
};

}  // namespace

double evaluate(Function function, double x, double y) {
  switch (function) {
    case Function::kReciprocal: return 1 / x;
    case Function::kReciprocalRoot: return 1 / std::sqrt(x);
    case Function::kRoot: return std::sqrt(x);
    case Function::kExp2: return std::exp2(x);
    case Function::kLog2: return std::log2(x);
    case Function::kSine: return std::sin(2 * std::numbers::pi * x);
    case Function::kCosine: return std::cos(2 * std::numbers::pi * x);
    case Function::kTanh: return std::tanh(x);
    case Function::kDivide: return x / y;
    default: return x;
  }
}

void Sightings::add(const Sightings& later) {
  for (std::size_t at = 0; at < counts.size(); ++at) {
    counts[at].runs += later.counts[at].runs;
    counts[at].differing += later.counts[at].differing;
    counts[at].far += later.counts[at].far;
    counts[at].bits_lost += later.counts[at].bits_lost;
    counts[at].most_bits_lost = std::max(counts[at].most_bits_lost, later.counts[at].most_bits_lost);
  }
  for (const auto& [tally, runs] : later.fused_runs) fused_runs[tally] += runs;
  for (const auto& [key, own] : later.births)
    if (const auto [known, is_new] = births.try_emplace(key, own); !is_new) known->second.runs += own.runs;
}

Shadow::Shadow(const Plan& plan, WrittenMemory& memory, std::uint32_t threads_per_block)
    : plan_(plan),
      memory_(memory),
      threads_per_block_(threads_per_block),
      sightings_{std::vector<Sightings::Counts>(plan.tallied.size())} {}

std::unique_ptr<exec::BlockObserver> Shadow::watch(std::uint64_t block_index) {
  if (block_index % stride != 0) return std::make_unique<UnwatchedBlock>(plan_, memory_);
  return std::make_unique<BlockShadow>(plan_, memory_, threads_per_block_, sightings_);
}

}  // namespace lanewise::measure
