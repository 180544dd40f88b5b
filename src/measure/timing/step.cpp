#include "measure/timing/step.hpp"

#include <algorithm>
#include <cmath>

#include "base/scan.hpp"
#include "gpu/performance.hpp"
#include "isa/sass/opcodes.hpp"
#include "isa/sass/properties.hpp"

#include "measure/timing/control_codes.hpp"
#include "measure/timing/register_banks.hpp"

namespace lanewise::measure {
namespace {

using gpu::Operation;
using sass::Pipe;

constexpr float kLanes = 32;

class StepMaker {
 public:
  StepMaker(const sass::Instruction& instruction, const gpu::Gpu& gpu)
      : instruction_(instruction), opcode_(sass::opcode(instruction)), gpu_(gpu), card_(*gpu.performance) {}

  Step make() {
    // Kepler's schedulers issue more than one instruction a cycle.
    step_.issue = std::min(1.0F, cycles_of(Operation::kFp32Fma));
    step_.latency = card_.of(Operation::kFp32Fma).latency;
    choose_unit();
    choose_action();
    step_.issue *= issue_cycles();
    if (const sass::Operand* constant = sass::find_operand(instruction_, sass::OperandKind::kConstant)) {
      // Bank 0 holds the parameters, which arrive with the launch.
      step_.constant_bank = constant->index;
      if (constant->index != 0) step_.constant = constant->index << 16 | static_cast<std::uint16_t>(constant->integer);
    }
    if (const auto& control = instruction_.control) {
      step_.stall = std::max<float>(control->stall, step_.issue) + (is("BSYNC") ? card_.sm.taken_branch_latency : 0);
      step_.wait_mask = control->wait_mask;
      step_.write_barrier = control->write_barrier;
      step_.read_barrier = control->read_barrier;
    }
    return step_;
  }

 private:
  bool is(std::string_view mnemonics) const { return scan::is_one_of(opcode_.base, mnemonics); }
  bool has(std::string_view modifiers) const { return !sass::modifier_among(instruction_, modifiers).empty(); }

  // A card without a unit for the operation takes as long as for an fp32 FMA.
  float cycles_of(Operation operation, float results = kLanes) const {
    const double throughput = card_.of(operation).throughput;
    if (throughput == 0) return cycles_of(Operation::kFp32Fma, results);
    return results * gpu_.limits.schedulers_per_sm / throughput;
  }

  void use(Unit unit, Operation operation, float results = kLanes) {
    step_.unit = unit;
    step_.busy = cycles_of(operation, results);
    step_.latency = std::max<float>(step_.latency, card_.of(operation).latency);
  }

  void share(Unit unit, double busy, double latency) {
    step_.unit = unit;
    step_.busy = busy;
    step_.latency = latency;
  }

  void use_address_unit(int passes, int replays = 0) {
    share(Unit::kAddress, passes * card_.sm.address_unit_cycles,
          card_.sm.constant_latency + replays * card_.sm.address_replay_latency);
  }

  void use_multiplier() {
    const bool own_pipe = card_.of(Operation::kIntMul).throughput < card_.of(Operation::kFp32Fma).throughput;
    if (opcode_.category == sass::Category::kFp32 || is("XMAD")) return use(Unit::kFma, Operation::kFp32Fma);
    use(own_pipe ? Unit::kIntMul : Unit::kFma,
        has("WIDE HI") && !is("VIADD") ? Operation::kIntMulWide : Operation::kIntMul);
  }

  void use_transcendental_unit() {
    if (opcode_.category == sass::Category::kLogic) return use(Unit::kXu, Operation::kIntBitCount);
    if (opcode_.category != sass::Category::kConversion) return use(Unit::kXu, Operation::kSpecial);
    use(Unit::kXu, has("F64 S64 U64") ? Operation::kConvert64 : Operation::kConvert32);
  }

  void use_tensor_cores() {
    const sass::MatrixShape shape = sass::matrix_shape(instruction_).value_or(sass::MatrixShape{});
    const float narrowing = shape.input_bits < 8 ? shape.input_bits / 8.0F : 1;
    use(Unit::kTensor, tensor_operation(instruction_), narrowing * shape.m * shape.n * shape.k / shape.warps);
    step_.uses_tensor_cores = true;
    if (shape.warps > 1) {
      step_.action = Action::kGroupProduct;
      step_.latency = card_.sm.wgmma_latency;
    } else if (shape.input_bits < 64 && card_.sm.mma_sync_multiply_adds != 0) {
      step_.busy *= std::max(1.0, card_.of(Operation::kTensorFp16).throughput / card_.sm.mma_sync_multiply_adds);
    }
  }

  void use_load_store_unit() {
    const bool is_shuffle = opcode_.category == sass::Category::kWarp;
    share(Unit::kLoadStore, is_shuffle ? cycles_of(Operation::kShuffle) / gpu_.limits.schedulers_per_sm : 1,
          card_.sm.shared_latency);

    if (opcode_.space != sass::MemorySpace::kShared && !is_shuffle) step_.waited_for_as = Stall::kLongScoreboard;
    step_.skips_l1 = has("BYPASS CG CV") || (has("STRONG") && has("GPU SYS"));
    // From Kepler to Maxwell, L1 holds only local and read-only data.
    if (gpu_.sm_version >= 30 && gpu_.sm_version < 60 && opcode_.space == sass::MemorySpace::kGeneric)
      step_.skips_l1 = true;
    step_.is_float_atomic = has("F32 F64 F16x2 BF16x2");
  }

  void use_branch_unit() {
    const bool needs_address = opcode_.flow == sass::Flow::kCall || opcode_.flow == sass::Flow::kReturn ||
                               opcode_.flow == sass::Flow::kIndirectBranch;
    step_.redirects = opcode_.has_target() && opcode_.flow != sass::Flow::kMark;
    if (needs_address) return use_address_unit(1);

    if (!is("YIELD")) share(Unit::kBranch, card_.sm.branch_cycles, card_.sm.constant_latency);
  }

  void choose_unit() {
    switch (opcode_.pipe) {
      case Pipe::kAlu:
        // VIADD exists to take additions off the ALU.
        return is("VIADD") ? use_multiplier() : use(Unit::kAlu, Operation::kIntLogic);
      case Pipe::kFma: return use_multiplier();
      case Pipe::kFp16: return use(Unit::kFp16, Operation::kFp16Fma, 2 * kLanes);
      case Pipe::kFp64: return use(Unit::kFp64, Operation::kFp64Fma);
      case Pipe::kXu: return use_transcendental_unit();
      case Pipe::kTensor: return use_tensor_cores();
      case Pipe::kLsu: return use_load_store_unit();
      case Pipe::kTma:
      case Pipe::kTex:
        step_.waited_for_as = Stall::kLongScoreboard;
        step_.skips_l1 = opcode_.pipe == Pipe::kTma;
        return share(Unit::kTexture, card_.sm.texture_cycles, card_.sm.texture_latency);
      case Pipe::kAdu:
        // MATCH takes a pass for each distinct value, which is not recorded: half the lanes are assumed to differ.
        if (is("MATCH")) return use_address_unit(16, 16);
        return use_address_unit(1, is("REDUX") ? 1 : 0);
      case Pipe::kCbu: return use_branch_unit();
      case Pipe::kUniform:
        if (is("S2UR")) return use_address_unit(1);
        return use(Unit::kUniform, Operation::kIntLogic);
      case Pipe::kNone: return;
    }
  }

  // Some instructions take more than their own turn from those of other warps.
  double issue_cycles() const {
    if (step_.unit == Unit::kXu) return card_.sm.special_issue_cycles;
    if (step_.unit == Unit::kFp64) return card_.sm.fp64_issue_cycles;
    if (step_.unit == Unit::kIntMul && has("WIDE HI")) return card_.sm.wide_multiply_issue_cycles;
    if (step_.unit != Unit::kLoadStore || opcode_.access != sass::MemoryKind::kLoad) return 1;
    const double width = std::clamp((sass::access_bytes(instruction_) - 4.0) / 12, 0.0, 1.0);
    return std::lerp(card_.sm.load_issue_cycles, card_.sm.wide_load_issue_cycles, width);
  }

  void choose_action() {
    if (is("LDGSTS") || opcode_.pipe == Pipe::kTma) step_.action = Action::kAsyncCopy;
    if (is("LDGDEPBAR UTMACMDFLUSH")) step_.action = Action::kCommit;
    if (is("MEMBAR") && has("GPU SYS GL")) step_.action = Action::kFence;
    const sass::Operand* amount = sass::find_operand(instruction_, sass::OperandKind::kInteger);
    if (is("NANOSLEEP")) {
      step_.action = Action::kSleep;
      step_.latency = amount != nullptr ? amount->integer * gpu_.clock_hz / 1e9 : 0;
    }
    const sass::Operand* barrier = sass::find_operand(instruction_, sass::OperandKind::kName);
    const std::string_view name = barrier != nullptr ? std::string_view(barrier->name) : "";
    if (step_.action == Action::kGroupProduct && name.starts_with("gsb")) step_.awaited_barrier = kProductBarrier;
    if ((is("DEPBAR") || has("DEPBAR")) && amount != nullptr && !name.empty()) {
      step_.action = Action::kAwaitGroups;
      step_.awaited_barrier = name.starts_with("gsb") ? kProductBarrier : std::clamp(name.back() - '0', 0, 5);
      step_.groups_left = static_cast<std::uint8_t>(amount->integer);
    }
  }

  const sass::Instruction& instruction_;
  const sass::Opcode& opcode_;
  const gpu::Gpu& gpu_;
  const gpu::Performance& card_;
  Step step_;
};

}  // namespace

Operation tensor_operation(const sass::Instruction& product) {
  switch (sass::matrix_shape(product).value_or(sass::MatrixShape{}).input_bits) {
    case 64: return Operation::kTensorFp64;
    case 32: return Operation::kTensorTf32;
    case 16: return Operation::kTensorFp16;
    default: return product.mnemonic.starts_with('Q') ? Operation::kTensorFp8 : Operation::kTensorInt8;
  }
}

Step step_of(const sass::Instruction& instruction, const gpu::Gpu& gpu) { return StepMaker(instruction, gpu).make(); }

std::vector<Step> steps_of(const sass::Code& code, const gpu::Gpu& gpu) {
  std::vector<Step> steps;
  steps.reserve(code.instructions.size());
  for (const sass::Instruction& instruction : code.instructions) steps.push_back(step_of(instruction, gpu));
  if (!code.instructions.empty() && !code.instructions.front().control) derive_control_codes(code, steps);
  if (gpu.sm_version >= 70) count_bank_reads(code, steps);
  return steps;
}

}  // namespace lanewise::measure
