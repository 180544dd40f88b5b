// IEEE division, reciprocal and square root, and 64-bit integer division, compile to a quick path and a branch around a
// call, which deals with the operands that the quick path cannot.

#include <algorithm>

#include "base/scan.hpp"
#include "isa/sass/idiom_search.hpp"
#include "isa/sass/properties.hpp"

namespace lanewise::sass {
namespace {

using Members = IdiomSearch::Members;

std::optional<IdiomKind> kind_by_name(std::string_view routine) {
  if (!scan::skip_past(routine, "__cuda_sm")) return std::nullopt;
  const auto has = [routine](std::string_view part) { return scan::contains(routine, part); };
  const bool is_double = has("f64") || has("dblrcp");
  if (has("_rem_")) return IdiomKind::kIntegerModulo;
  if (has("_div_s") || has("_div_u")) return IdiomKind::kIntegerDivision;
  if (has("div_")) return is_double ? IdiomKind::kDoubleDivision : IdiomKind::kFloatDivision;
  if (has("rcp_")) return is_double ? IdiomKind::kDoubleReciprocal : IdiomKind::kFloatReciprocal;
  if (has("sqrt_")) return is_double ? IdiomKind::kDoubleSquareRoot : IdiomKind::kFloatSquareRoot;
  return std::nullopt;
}

// cuobjdump prints no names. The compiler's routines are short, touch no memory, and start from one kind of estimate.
std::optional<IdiomKind> kind_by_content(const IdiomSearch& search, InstructionRange routine) {
  constexpr std::uint32_t kShortest = 16, kLongest = 200;
  if (routine.end - routine.first < kShortest || routine.end - routine.first > kLongest) return std::nullopt;
  std::set<std::string_view> estimates;
  bool keeps_sign = false;
  for (std::uint32_t index = routine.first; index < routine.end; ++index) {
    const Instruction& instruction = search.flow.instruction(index);
    if (search.flow.row(index).category == Category::kMemory || search.flow.row(index).flow == Flow::kCall)
      return std::nullopt;
    if (search.is(index, "I2F", "U64")) return IdiomKind::kIntegerDivision;
    if (search.is(index, "MUFU") && !instruction.modifiers.empty()) estimates.insert(instruction.modifiers.front());
    keeps_sign = keeps_sign || scan::contains(instruction.text, "0x80000000");
  }
  if (estimates.contains("RSQ64H")) return IdiomKind::kDoubleSquareRoot;
  if (estimates.contains("RCP64H")) return keeps_sign ? IdiomKind::kDoubleDivision : IdiomKind::kDoubleReciprocal;
  if (estimates.contains("RCP"))
    return estimates.contains("RSQ") ? IdiomKind::kFloatDivision : IdiomKind::kFloatReciprocal;
  if (estimates.contains("RSQ")) return IdiomKind::kFloatSquareRoot;
  return std::nullopt;
}

class RoutineCall {
 public:
  RoutineCall(IdiomSearch& search, std::uint32_t call, IdiomKind kind)
      : search_(search), flow_(search.flow), call_(call), idiom_{.kind = kind, .anchor = call, .result = call} {}

  void add() {
    members_ = {call_};
    if (const auto callee = flow_.flow().callee_of(call_))
      for (std::uint32_t index = callee->first; index < callee->end; ++index) idiom_.subroutine.push_back(index);
    const bool is_integer = idiom_.kind <= IdiomKind::kIntegerDivisionAndModulo;
    if (is_integer) idiom_.bits = scan::contains(flow_.instruction(call_).text, "16)") ? 16 : 64;
    if (find_branches()) {
      idiom_.anchor = branch_;
      if (!is_integer) add_quick_path();
      add_meeting_point();
    }
    search_.absorb(members_, [this](std::uint32_t index) { return only_serves_the_test(index); });
    for (const std::uint32_t member : members_) {
      Idiom* narrow = is_integer ? search_.owner(member) : nullptr;  // for operands that fit 32 bits
      if (narrow == nullptr || narrow->bits != 32 || narrow->anchor != member) continue;
      narrow->bits = 64;
      narrow->anchor = idiom_.anchor;
      narrow->subroutine = idiom_.subroutine;
      return search_.extend(*narrow, members_);
    }
    search_.add(idiom_, members_);
  }

 private:
  // A branch either skips the call, or chooses between it and the quick path, in either order.
  bool find_branches() {
    const FlowGraph& graph = flow_.flow();
    const BasicBlock& slow = graph.blocks()[graph.block_of(call_)];
    constexpr std::uint32_t kLongestSlowPath = 16, kLongestStretch = 100;
    if (slow.predecessors.size() != 1 || slow.successors.size() != 1 || slow.end - slow.first > kLongestSlowPath)
      return false;
    const BasicBlock& test = graph.blocks()[slow.predecessors.front()];
    branch_ = test.end - 1;
    join_ = graph.blocks()[slow.successors.front()].first;
    if (test.successors.size() != 2 || branch_ > call_ || join_ < call_ || join_ - branch_ > kLongestStretch)
      return false;
    const std::uint32_t other = test.successors[test.successors[0] == graph.block_of(call_) ? 1 : 0];
    if (other != slow.successors.front() && graph.blocks()[other].successors != slow.successors) return false;
    for (std::uint32_t index = branch_; index < join_; ++index) members_.insert(index);
    return true;
  }

  bool is_arithmetic(std::uint32_t index) const { return flow_.row(index).arithmetic != Arithmetic::kNone; }

  // The last step of the quick path writes a value that meets the slow path's after the join.
  bool gives_result(std::uint32_t index) const {
    for (const Dataflow::Link& use : flow_.outputs(index))
      for (const Dataflow::Link& input : flow_.inputs(use.instruction))
        if (input.id == use.id && input.instruction != index && input.instruction >= call_ &&
            input.instruction < join_ && !members_.contains(use.instruction))
          return true;
    return false;
  }

  void add_quick_path() {
    const std::uint32_t first = flow_.flow().blocks()[flow_.flow().block_of(branch_)].first;
    for (std::uint32_t index = join_; index-- > first;) {
      if (!is_arithmetic(index) || !gives_result(index)) continue;
      idiom_.result = index;
      break;
    }
    if (const auto check = search_.input_that_is(branch_, "FCHK")) {
      members_.insert(*check);
      for (const Dataflow::Link& input : flow_.inputs(*check)) operands_.insert(input.instruction);
      add_refinement(idiom_.result, 0);
      return;
    }
    constexpr int kLongestRefinement = 10;
    for (const std::uint32_t start : {idiom_.result, branch_}) add_if_from_estimate(start, kLongestRefinement);
  }

  // An fp32 division: FCHK names its operands, and what lies between them and the result is the quick path.
  void add_refinement(std::uint32_t index, int depth) {
    constexpr int kSteps = 5;
    if (depth > kSteps || operands_.contains(index) || !search_.is(index, "FFMA FMUL MUFU")) return;
    members_.insert(index);
    for (const Dataflow::Link& input : flow_.inputs(index))
      if (!search_.is(index, "MUFU") && flow_.writer(index, input.id)) add_refinement(input.instruction, depth + 1);
  }

  bool add_if_from_estimate(std::uint32_t index, int steps) {
    if (search_.is(index, "MUFU")) {
      const bool is_root = idiom_.kind == IdiomKind::kFloatSquareRoot || idiom_.kind == IdiomKind::kDoubleSquareRoot;
      const bool is_double = idiom_.kind >= IdiomKind::kDoubleDivision;
      const std::string function = std::string(is_root ? "RSQ" : "RCP") + (is_double ? "64H" : "");
      if (!flow_.instruction(index).has(function)) return false;
      members_.insert(index);
      return true;
    }
    if (!visited_.insert(index).second) return members_.contains(index);
    if (steps == 0 || (index != branch_ && flow_.row(index).category > Category::kFp64)) return false;
    bool found = false;
    for (const Dataflow::Link& input : flow_.inputs(index))
      if (flow_.writer(index, input.id) && add_if_from_estimate(input.instruction, steps - 1)) found = true;
    if (found) members_.insert(index);
    return found;
  }

  void add_meeting_point() {
    if (join_ >= flow_.size() || !search_.is(join_, "BSYNC")) return;
    constexpr std::uint32_t kReach = 200;
    for (std::uint32_t index = branch_; index-- > branch_ - std::min(branch_, kReach);) {
      if (flow_.row(index).flow == Flow::kBranch) return;  // the meeting point is an outer branch's too
      if (search_.is(index, "BSSY") && flow_.flow().target_of(index) == join_ + 1) {
        members_.insert({index, join_});
        return;
      }
    }
  }

  // Constants, and the tests of the operands' exponents or high words.
  bool only_serves_the_test(std::uint32_t index) const {
    const Instruction& instruction = flow_.instruction(index);
    if (search_.is(index, "ISETP FSETP PLOP3 MOV") || is_disguised_move(instruction)) return true;
    if (search_.is(index, "LOP3 LOP"))
      return std::ranges::any_of(flow_.outputs(index),
                                 [this](const auto& use) { return search_.is(use.instruction, "ISETP"); });
    constexpr std::int64_t kLeastExponentBits = 1 << 20;
    const Operand* literal = find_operand(instruction, OperandKind::kInteger);
    return search_.is(index, "IADD IADD3 VIADD") && literal != nullptr &&
           (literal->integer >= kLeastExponentBits || literal->integer <= -kLeastExponentBits);
  }

  IdiomSearch& search_;
  const Dataflow& flow_;
  std::uint32_t call_, branch_ = 0, join_ = 0;
  Idiom idiom_;
  Members members_, operands_, visited_;
};

}  // namespace

void find_routine_calls(IdiomSearch& search) {
  for (std::uint32_t index = 0; index < search.flow.size(); ++index) {
    const std::vector<Operand>& operands = search.flow.instruction(index).operands;
    if (search.flow.row(index).flow != Flow::kCall || operands.empty() || !search.is_free(index)) continue;
    const auto callee = search.flow.flow().callee_of(index);
    const std::string& routine = operands.back().name;
    const auto kind = routine.empty() && callee ? kind_by_content(search, *callee) : kind_by_name(routine);
    if (kind) RoutineCall(search, index, *kind).add();
  }
}

}  // namespace lanewise::sass
