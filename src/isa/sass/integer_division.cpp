// The compiler divides by estimating the divisor's reciprocal in floating point, multiplying, and then correcting the
// quotient twice by comparing the remainder with the divisor. Several divisions may share one reciprocal.

#include <algorithm>
#include <map>

#include "isa/sass/idiom_search.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

using Members = IdiomSearch::Members;

bool has_literal(const Instruction& instruction, std::int64_t value) {
  return std::any_of(instruction.operands.begin(), instruction.operands.end(), [value](const Operand& operand) {
    return operand.kind == OperandKind::kInteger && operand.integer == value;
  });
}

class DivisionSearch {
 public:
  explicit DivisionSearch(IdiomSearch& search) : search_(search), flow_(search.flow) {}

  // F2I(MUFU.RCP(I2F.RP(divisor)) + 0xffffffe)
  void try_reciprocal(std::uint32_t truncation) {
    const auto scaling = search_.input_that_is(truncation, "IADD IADD3 VIADD IMAD");
    const auto reciprocal = scaling ? search_.input_that_is(*scaling, "MUFU") : std::nullopt;
    const auto conversion = reciprocal ? search_.input_that_is(*reciprocal, "I2F") : std::nullopt;
    if (!conversion || !search_.is(*conversion, "I2F", "RP") || !search_.is(*reciprocal, "MUFU", "RCP") ||
        conversion_types(flow_.instruction(*conversion)).from.ends_with("64"))
      return;
    divisor_ = origin(*conversion, flow_.instruction(*conversion).operands.back());
    estimate_ = {*conversion, *reciprocal, *scaling, truncation};
    for (const std::uint32_t check : follow_estimate(truncation)) add_division(check);
  }

  // Last, since the steps that prepare the operands may serve several divisions.
  void absorb_preparation() {
    for (Idiom& idiom : search_.idioms) {
      Members members(idiom.instructions.begin(), idiom.instructions.end());
      search_.absorb(members, [this](std::uint32_t index) { return prepares(index); });
      search_.extend(idiom, members);
    }
  }

 private:
  // Where a value came from before any copy or change of sign: an instruction, or a constant.
  std::pair<std::int64_t, int> origin(std::uint32_t reader, const Operand& operand) const {
    const Operand* source = &operand;
    for (int step = 0; step < 8; ++step) {
      if (source->kind == OperandKind::kConstant) return {-1 - source->integer, source->index};
      const auto writer = flow_.writer(reader, *source);
      if (!writer) break;
      const Operand* earlier = search_.lone_source(*writer);
      const int word = source->index - flow_.instruction(*writer).operands.front().index;
      if (earlier == nullptr || word != 0) return {*writer, word};
      source = earlier;
      reader = *writer;
    }
    return {flow_.size(), source->index};
  }

  bool is_integer_step(std::uint32_t index) const {
    return flow_.row(index).category <= Category::kMove || search_.is(index, "I2I");
  }

  // Gathers the arithmetic that leads to each first remainder, and returns the comparisons of those remainders.
  Members follow_estimate(std::uint32_t truncation) {
    constexpr int kLongestChain = 40;  // Maxwell multiplies in 16-bit pieces
    Members checks;
    for (std::vector<std::pair<std::uint32_t, int>> work = {{truncation, 0}}; !work.empty();) {
      const auto [index, depth] = work.back();
      work.pop_back();
      for (const Dataflow::Link& use : flow_.outputs(index)) {
        const std::uint32_t user = use.instruction;
        if (use.kept || flow_.instruction(user).guard || search_.is(user, "SEL ICMP") || depth > kLongestChain)
          continue;
        if (search_.is(user, "ISETP"))
          checks.insert(user);
        else if (is_integer_step(user) && estimate_.insert(user).second)
          work.emplace_back(user, depth + 1);
      }
    }
    return checks;
  }

  Members estimate_behind(std::uint32_t check) const {
    Members members = {check};
    for (std::vector<std::uint32_t> work = {check}; !work.empty();) {
      const std::uint32_t index = work.back();
      work.pop_back();
      for (const Dataflow::Link& input : flow_.inputs(index))
        if (estimate_.contains(input.instruction) && search_.is_free(input.instruction) &&
            members.insert(input.instruction).second)
          work.push_back(input.instruction);
    }
    return members;
  }

  // The last step gives a division by zero its result: the divisor's complement.
  bool handles_zero(std::uint32_t index) const {
    if (search_.is(index, "LOP LOP3")) return search_.lone_source(index) != nullptr;
    const auto complement = search_.is(index, "SEL ICMP") ? search_.input_that_is(index, "LOP LOP3") : std::nullopt;
    return complement && search_.lone_source(*complement) != nullptr;
  }

  bool corrects(const Dataflow::Link& use, bool may_compare) const {
    const std::uint32_t user = use.instruction;
    const Instruction& instruction = flow_.instruction(user);
    if (!is_integer_step(user)) return false;
    if (search_.is(user, "ISETP")) return may_compare && instruction.has("U32");
    if (search_.is(user, "SEL ICMP")) return use.id >= kFirstPredicate || handles_zero(user) || selects_sign(user);
    if (instruction.guard) return use.id >= kFirstPredicate || (use.kept && search_.lone_source(user) != nullptr);
    // A step that a selection will take or leave.
    const auto outputs = flow_.outputs(user);
    const bool is_step = search_.lone_source(user) != nullptr || may_compare || has_literal(instruction, 1);
    return is_step && !outputs.empty() && std::all_of(outputs.begin(), outputs.end(), [this](const auto& next) {
             return next.kept || search_.is(next.instruction, "SEL");
           });
  }

  bool selects_sign(std::uint32_t selection) const {
    const auto test = search_.input_that_is(selection, "ISETP");
    return test && prepares(*test);
  }

  void add_division(std::uint32_t check) {
    if (!search_.is_free(check)) return;
    Members members = estimate_behind(check);
    Idiom idiom{.kind = IdiomKind::kIntegerModulo, .anchor = check, .result = check};
    int comparisons = 1;
    for (auto member = members.begin(); member != members.end(); ++member) {
      if (*member > check && handles_zero(*member)) continue;
      for (const Dataflow::Link& use : flow_.outputs(*member)) {
        const std::uint32_t user = use.instruction;
        constexpr std::uint32_t kReach = 400;
        const bool is_shared = user < check ? !estimate_.contains(user) : search_.is(user, "ISETP") && *member < check;
        if (user < *member || user > check + kReach || is_shared || members.contains(user) || !search_.is_free(user) ||
            !corrects(use, comparisons < 2))
          continue;
        members.insert(user);
        const Instruction& step = flow_.instruction(user);
        if (search_.is(user, "ISETP")) ++comparisons;
        if (flow_.row(user).category == Category::kInteger && adds_one(step)) idiom.kind = IdiomKind::kIntegerDivision;
        idiom.result = std::max(idiom.result, user);
      }
    }
    if (idiom.kind == IdiomKind::kIntegerDivision && add_remainder(idiom.result, members))
      idiom.kind = IdiomKind::kIntegerDivisionAndModulo;
    search_.add(idiom, members);
  }

  // IMAD.IADD multiplies by 1 in order to add.
  static bool adds_one(const Instruction& step) {
    return has_literal(step, 1) && (step.mnemonic != "IMAD" || step.operands.back().integer == 1);
  }

  // dividend - quotient * divisor
  bool add_remainder(std::uint32_t quotient, Members& members) const {
    Members factors = {quotient};
    for (const Dataflow::Link& use : flow_.outputs(quotient))
      if (search_.lone_source(use.instruction) != nullptr) factors.insert(use.instruction);
    for (const std::uint32_t factor : factors)
      for (const Dataflow::Link& use : flow_.outputs(factor)) {
        const std::vector<Operand>& operands = flow_.instruction(use.instruction).operands;
        if (!search_.is(use.instruction, "IMAD") || operands.size() != 4 || is_zero(operands[3])) continue;
        const bool subtracts = factor != quotient || operands[1].negated || operands[2].negated;
        if (subtracts &&
            (origin(use.instruction, operands[1]) == divisor_ || origin(use.instruction, operands[2]) == divisor_)) {
          members.insert({factor, use.instruction});
          return true;
        }
      }
    return false;
  }

  // Absolute values, negations, zeros, and tests of the operands' signs.
  bool prepares(std::uint32_t index) const {
    const Instruction& instruction = flow_.instruction(index);
    if (flow_.row(index).category == Category::kMemory) return false;
    if (search_.lone_source(index) != nullptr || is_disguised_move(instruction)) return true;
    if (search_.is(index, "ISETP"))
      return std::any_of(instruction.operands.begin(), instruction.operands.end(), is_zero);
    const auto outputs = flow_.outputs(index);
    const bool is_xor =
        search_.is(index, "LOP", "XOR") || (search_.is(index, "LOP3") && has_literal(instruction, 0x3c));
    return is_xor && outputs.size() == 1 && search_.is(outputs.front().instruction, "ISETP");
  }

  IdiomSearch& search_;
  const Dataflow& flow_;
  Members estimate_;
  std::pair<std::int64_t, int> divisor_;
};

bool is_magic_multiply(const IdiomSearch& search, std::uint32_t index) {
  const Instruction& instruction = search.flow.instruction(index);
  if (!search.is(index, "IMAD IMUL") || modifier_among(instruction, "HI WIDE").empty()) return false;
  const Operand* factor = find_operand(instruction, OperandKind::kInteger);
  constexpr std::int64_t kLeastMagic = 1 << 24;
  const auto outputs = search.flow.outputs(index);
  const auto uses_low_word = [&](const Dataflow::Link& use) {
    return use.id == register_id(instruction.operands.front());
  };
  return factor != nullptr && (factor->integer > kLeastMagic || factor->integer < -kLeastMagic) &&
         (!instruction.has("WIDE") || std::none_of(outputs.begin(), outputs.end(), uses_low_word));
}

}  // namespace

void find_integer_divisions(IdiomSearch& search) {
  DivisionSearch divisions(search);
  for (std::uint32_t index = 0; index < search.flow.size(); ++index)
    if (search.flow.row(index).base == "F2I") divisions.try_reciprocal(index);
  divisions.absorb_preparation();
}

// The high word of a product with a "magic" number, then shifts to the right and a correction for the sign.
void find_divisions_by_constants(IdiomSearch& search) {
  const auto shifts_right = [&](std::uint32_t index) {
    return search.is(index, "SHF", "R") || search.is(index, "LEA", "HI") || search.is(index, "SHR");
  };
  for (std::uint32_t index = 0; index < search.flow.size(); ++index) {
    if (!search.is_free(index) || !is_magic_multiply(search, index)) continue;
    Members members = {index};
    for (const Dataflow::Link& use : search.flow.outputs(index)) {
      const auto next = search.flow.outputs(use.instruction);
      const bool leads_to_shift = next.size() == 1 && shifts_right(next.front().instruction) &&
                                  search.flow.row(use.instruction).category == Category::kInteger;
      if (shifts_right(use.instruction) || leads_to_shift) members.insert(use.instruction);
    }
    if (members.size() > 1)
      search.add({.kind = IdiomKind::kDivisionByConstant, .anchor = index, .result = *members.rbegin()}, members);
  }
}

}  // namespace lanewise::sass
