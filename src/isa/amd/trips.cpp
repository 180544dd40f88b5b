#include "isa/amd/trips.hpp"

#include <map>

#include "isa/amd/words.hpp"

namespace lanewise::amd {
namespace {

// What a register held when the trip began, plus a constant. Without a register it is the constant alone.
struct Sum {
  std::string counter;
  std::uint32_t constant = 0;
};

// A sum or, with a relation, whether it stands in that relation to `bound`.
struct Value {
  Sum sum;
  std::optional<Relation> relation;
  Sum bound;
  bool is_unsigned = false;
  bool inverted = false;

  bool is_constant() const { return !relation && sum.counter.empty(); }
};

class Registers {
 public:
  std::optional<Value> read(const std::string& operand) const {
    if (const auto number = integer(operand)) return Value{{"", static_cast<std::uint32_t>(*number)}};
    const auto found = values_.find(operand);
    return found == values_.end() ? Value{{operand}} : found->second;
  }

  void apply(std::span<const Effect> effects) {
    for (const Effect& effect : effects) values_[effect.target] = result_of(effect);
  }

 private:
  std::optional<Value> result_of(const Effect& effect) const {
    if (effect.kind == Effect::Kind::kUnknown) return std::nullopt;
    std::optional<Value> left = read(effect.left);
    if (effect.kind == Effect::Kind::kCopy) return left;
    const std::optional<Value> right = read(effect.right);
    if (!left || !right || right->relation) return std::nullopt;
    if (left->relation) {  // an earlier comparison's result, tested against zero
      if (effect.kind != Effect::Kind::kCompare || effect.relation > Relation::kUnequal || !right->is_constant() ||
          right->sum.constant != 0)
        return std::nullopt;
      left->inverted ^= effect.relation == Relation::kEqual;
      return left;
    }
    if (effect.kind == Effect::Kind::kCompare) return Value{left->sum, effect.relation, right->sum, effect.is_unsigned};
    const bool adds = effect.kind == Effect::Kind::kAdd;
    if (!right->is_constant() && !(adds && left->is_constant())) return std::nullopt;
    return Value{{left->sum.counter + right->sum.counter,
                  adds ? left->sum.constant + right->sum.constant : left->sum.constant - right->sum.constant}};
  }

  std::map<std::string, std::optional<Value>> values_;
};

struct Progression {
  std::uint32_t start = 0, step = 0;
};

std::optional<Progression> progression_of(const Sum& sum, const Registers& at_entry, const Registers& after_trip) {
  if (sum.counter.empty()) return Progression{sum.constant, 0};
  const auto start = at_entry.read(sum.counter), next = after_trip.read(sum.counter);
  if (!start || !start->is_constant() || !next || next->relation || next->sum.counter != sum.counter)
    return std::nullopt;
  return Progression{start->sum.constant + sum.constant, next->sum.constant};
}

bool holds(Relation relation, std::int64_t difference) {
  switch (relation) {
    case Relation::kEqual: return difference == 0;
    case Relation::kUnequal: return difference != 0;
    case Relation::kLess: return difference < 0;
    case Relation::kLessOrEqual: return difference <= 0;
    case Relation::kGreater: return difference > 0;
    case Relation::kGreaterOrEqual: return difference >= 0;
  }
  return false;
}

}  // namespace

std::optional<Relation> relation_named(std::string_view name) {
  if (name == "eq") return Relation::kEqual;
  if (name == "lg" || name == "ne") return Relation::kUnequal;
  if (name == "lt") return Relation::kLess;
  if (name == "le") return Relation::kLessOrEqual;
  if (name == "gt") return Relation::kGreater;
  if (name == "ge") return Relation::kGreaterOrEqual;
  return std::nullopt;
}

std::optional<std::uint64_t> count_trips(std::span<const Effect> before, std::span<const Effect> body,
                                         const LoopExit& exit) {
  Registers at_entry, in_trip;
  at_entry.apply(before);
  in_trip.apply(body.first(exit.after_effects));
  const std::optional<Value> test = in_trip.read(exit.condition);
  in_trip.apply(body.subspan(exit.after_effects));
  if (!test || !test->relation) return std::nullopt;
  const auto left = progression_of(test->sum, at_entry, in_trip);
  const auto right = progression_of(test->bound, at_entry, in_trip);
  if (!left || !right) return std::nullopt;

  const auto widened = [&](std::uint32_t bits) -> std::int64_t {
    return test->is_unsigned && test->relation > Relation::kUnequal ? std::int64_t{bits}
                                                                    : static_cast<std::int32_t>(bits);
  };
  const std::int64_t gap = widened(left->start) - widened(right->start);
  const std::int64_t step = static_cast<std::int32_t>(left->step - right->step);
  // The test can first change only where the two sides meet, or on the trip after.
  const std::int64_t meeting = step == 0 ? 0 : -gap / step;
  for (const std::int64_t trip : {std::int64_t{0}, meeting, meeting + 1})
    if (trip >= 0 && (holds(*test->relation, gap + trip * step) != test->inverted) == exit.when) return trip + 1;
  return std::nullopt;
}

}  // namespace lanewise::amd
