#include "isa/gcn/cost.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/scan.hpp"
#include "isa/amd/words.hpp"
#include "isa/gcn/line.hpp"
#include "isa/gcn/loops.hpp"
#include "isa/gcn/matrix.hpp"
#include "isa/gcn/meaning.hpp"
#include "isa/gcn/memory.hpp"

namespace lanewise::gcn {
namespace {

using amd::Precision;
using amd::Unit;
using gpu::AmdRate;

constexpr std::uint32_t kUsualWorkgroup = 256;

std::optional<Precision> precision_of(const Mnemonic& mnemonic) {
  if (mnemonic.has_type("f64")) return Precision::kFp64;
  if (mnemonic.is(Role::kDot)) {
    const bool integers = !mnemonic.types.empty() && scan::contains("iu", mnemonic.types[0].substr(0, 1));
    return integers ? std::nullopt : std::optional(Precision::kFp16);
  }
  if (mnemonic.has_type("f32") || scan::contains(mnemonic.stem, "_mix")) return Precision::kFp32;
  return mnemonic.has_type("f16") || mnemonic.has_type("bf16") ? std::optional(Precision::kFp16) : std::nullopt;
}

void count_arithmetic(const Mnemonic& mnemonic, amd::Arithmetic& arithmetic) {
  const std::optional<Precision> precision = precision_of(mnemonic);
  if (!precision) return;
  const std::uint32_t width = mnemonic.is(Role::kDot) ? mnemonic.stem[3] - '0' : mnemonic.packed ? 2 : 1;
  const bool fused = mnemonic.is(Role::kMultiplyAdd) || mnemonic.is(Role::kDot);
  arithmetic.add(*precision, width * fused, width * mnemonic.is(Role::kMultiply), width * mnemonic.is(Role::kAdd));
}

AmdRate rate_of(const Mnemonic& mnemonic) {
  const bool multiplies = mnemonic.is(Role::kMultiply) || mnemonic.is(Role::kMultiplyAdd);
  if (mnemonic.has_type("f64")) {
    if (mnemonic.is(Role::kSpecial)) return AmdRate::kFp64Special;
    if (mnemonic.is(Role::kConvert)) return AmdRate::kFp64Convert;
    return multiplies || mnemonic.is(Role::kDivideStep) ? AmdRate::kFp64Fma : AmdRate::kFp64Add;
  }
  if (mnemonic.is(Role::kSpecial)) return AmdRate::kSpecial;
  if (mnemonic.is(Role::kConvert) && !mnemonic.stem.starts_with("cvt_pk")) return AmdRate::kConvert;
  if (multiplies && !mnemonic.types.empty() && scan::is_one_of(mnemonic.types.back(), "u32 i32"))
    return AmdRate::kIntegerMultiply;
  const bool is_wide = mnemonic.has_type("b64") || mnemonic.has_type("u64") || mnemonic.has_type("i64");
  return is_wide ? AmdRate::kInteger64 : AmdRate::kSimple;
}

std::string_view category_of(const Mnemonic& mnemonic, const std::optional<amd::Access>& access) {
  constexpr std::string_view kSpaces[] = {"global memory", "scratch memory", "LDS", "scalar memory", "texture"};
  constexpr std::string_view kPrecisions[] = {"fp16", "fp32", "fp64"};
  if (access) return kSpaces[static_cast<std::size_t>(access->space)];
  if (!mnemonic.opcode) return "unknown";
  if (mnemonic.is(Role::kWait)) return "wait or hint";
  if (mnemonic.opcode->role >= Role::kBranch) return "control";
  if (mnemonic.family == Family::kScalar) return "scalar";
  switch (mnemonic.opcode->role) {
    case Role::kCrossLane: return "LDS";
    case Role::kMatrix: return "matrix";
    case Role::kSpecial: return "special function";
    case Role::kConvert: return "conversion";
    case Role::kMove: return "move";
    default: break;
  }
  const std::optional<Precision> precision = precision_of(mnemonic);
  return precision ? kPrecisions[static_cast<std::size_t>(*precision)] : "integer";
}

class CycleCounter {
 public:
  CycleCounter(const gpu::Gpu& gpu, std::uint32_t wave_size)
      : gpu_(gpu), unit_(*gpu.amd->gcn), wave_size_(wave_size), pass_(1.0 * wave_size / gpu.amd->lanes) {}

  void count(const Instruction& instruction, amd::Step& step) const {
    const Mnemonic& mnemonic = *instruction.mnemonic;
    if (!mnemonic.opcode || mnemonic.is(Role::kWait)) return;
    if (mnemonic.family == Family::kScalar || mnemonic.family == Family::kScalarMemory) {
      step.cycles_on(Unit::kScalar) = unit_.scalar_cycles;
    } else if (const std::optional<MatrixShape> shape = matrix_shape(mnemonic)) {
      count_matrix(mnemonic, *shape, step);
    } else if (mnemonic.family == Family::kVector) {
      count_vector(mnemonic, step);
    } else if (!mnemonic.is(Role::kControl)) {
      // A compute unit's SIMDs take turns at these, and a lane takes at least a dword's time.
      const bool is_lds = mnemonic.family == Family::kLds;
      const double bytes = wave_size_ * std::max(step.access ? step.access->bytes : 0U, 4U);
      step.cycles_on(is_lds ? Unit::kLds : Unit::kMemory) =
          bytes * gpu_.amd->simds / (is_lds ? unit_.lds_bytes_per_clock : unit_.l1_bytes_per_clock);
    }
  }

 private:
  void count_matrix(const Mnemonic& mnemonic, const MatrixShape& shape, amd::Step& step) const {
    const std::optional<double> cycles = matrix_cycles(shape, unit_);
    if (!cycles) throw bad_input("{} has no matrix instructions for the inputs of `{}`", gpu_.name, mnemonic.text);
    step.cycles_on(unit_.separate_matrix_unit ? Unit::kMatrix : Unit::kVector) = *cycles;
    if (unit_.separate_matrix_unit) step.cycles_on(Unit::kVector) = pass_;
    if (!shape.is_integer())
      step.arithmetic.flops[static_cast<std::size_t>(Precision::kMatrix)] = shape.operations() / wave_size_;
  }

  void count_vector(const Mnemonic& mnemonic, amd::Step& step) const {
    const AmdRate rate = rate_of(mnemonic);
    double cycles = pass_ * unit_.passes[static_cast<std::size_t>(rate)];
    // A wide wave's fp32 arithmetic uses both halves of a dual-issue SIMD at once.
    const bool is_wide = wave_size_ > gpu_.amd->wave_size;
    if (unit_.dual_issue && is_wide && step.arithmetic.flops[static_cast<std::size_t>(Precision::kFp32)] != 0)
      cycles /= 2;
    if (rate == AmdRate::kSpecial && unit_.separate_special_unit) {
      step.cycles_on(Unit::kSpecial) = cycles;
      cycles = pass_;
    }
    step.cycles_on(Unit::kVector) = cycles;
  }

  const gpu::Gpu& gpu_;
  const gpu::GcnUnit& unit_;
  std::uint32_t wave_size_;
  double pass_;
};

void check_card(const Function& function, const gpu::Gpu& gpu) {
  const std::string own = gpu::default_amd_name(function.architecture);
  if (!gpu.amd || !gpu.amd->gcn ||
      (function.architecture_stated && gpu::default_amd_name(gpu.amd->architecture) != own))
    throw bad_input("this is code for AMD's {}, which {} does not run; try --gpu {}", function.architecture, gpu.name,
                    own);
}

// Lane masks are 64 bits wide in a wave of 64.
std::uint32_t wave_size_of(const Function& function, const gpu::AmdChip& chip) {
  const std::uint32_t stated = function.metadata.wave_size.value_or(0);
  if (stated == 32 || stated == 64) return stated;
  const bool wide = std::any_of(function.instructions.begin(), function.instructions.end(), [](const Instruction& one) {
    return one.mnemonic->text.ends_with("saveexec_b64") ||
           std::count(one.operands.begin(), one.operands.end(), "vcc") != 0;
  });
  return wide ? 64 : chip.wave_size;
}

std::uint32_t registers_named(const Function& function, char file) {
  std::uint32_t count = 0;
  const auto look_at = [&](const Operation& operation) {
    for (const std::string& operand : operation.operands)
      if (const auto range = register_range(operand); range && range->file == file)
        count = std::max(count, range->last + 1);
  };
  for (const Instruction& instruction : function.instructions) {
    look_at(instruction);
    std::for_each(instruction.dual.begin(), instruction.dual.end(), look_at);
  }
  return count;
}

void add_resources(const Function& function, const gpu::AmdChip& chip, const Workgroup& workgroup, amd::Code& code) {
  const Metadata& said = function.metadata;
  amd::Resources& resources = code.resources;
  resources = {said.vector_registers, said.scalar_registers, said.scratch_bytes, said.lds_bytes,
               said.spilled_registers};
  if (!said.vector_registers) {
    const std::uint32_t vector = registers_named(function, 'v'), accumulators = registers_named(function, 'a');
    const bool one_file = chip.gcn->vector_registers > 256;
    resources.vector_registers =
        accumulators != 0 && one_file ? (vector + 3) / 4 * 4 + accumulators : std::max(vector, accumulators);
    code.notes.emplace_back(
        "The text states no resources, so registers are counted from the code and LDS is taken as none. The code "
        "object or the compiler's assembly has them all.");
  }
  if (function.instructions.back().mnemonic->stem == "setpc") {
    code.notes.emplace_back("This is a function that kernels call, so it has no occupancy of its own.");
    return;
  }
  resources.workgroup_size = workgroup.size.value_or(said.workgroup_size.value_or(kUsualWorkgroup));
  resources.occupancy = gpu::wave_occupancy(
      chip, {.wave_size = code.wave_size,
             .vector_registers = std::max(*resources.vector_registers, said.reserved_vector_registers.value_or(0)),
             .scalar_registers = said.scalar_registers.value_or(0),
             .lds_bytes = said.lds_bytes.value_or(0) + workgroup.dynamic_lds_bytes,
             .workgroup_size = resources.workgroup_size,
             .spans_two_units = chip.simds == 2 && said.spans_two_units.value_or(1) != 0});
}

std::uint32_t offset_of(const Function& function, std::size_t at) {
  return function.instructions[at].address.value_or(at);
}

void add_notes(const Function& function, const gpu::Gpu& gpu, amd::Code& code) {
  const auto any = [&](auto test) {
    return std::any_of(function.instructions.begin(), function.instructions.end(), test);
  };
  if (!function.architecture_stated) {
    code.notes.push_back(fmt::format("The text names no architecture. {} is assumed; --arch or --gpu chooses another.",
                                     function.architecture));
  } else if (function.architecture != gpu.amd->architecture) {
    code.notes.push_back(fmt::format("No GPU file describes {}, so cycles and occupancy are those of {} ({}).",
                                     function.architecture, gpu.name, gpu.amd->architecture));
  }
  if (any([](const Instruction& one) { return one.mnemonic->stem == "swappc"; }))
    code.notes.emplace_back("The functions that this calls are reported on their own, and are not in its figures.");
  if (any([](const Instruction& one) {
        return (one.mnemonic->is(Role::kBranch) || one.mnemonic->is(Role::kJump)) && !one.target;
      }))
    code.notes.emplace_back("A branch leads to a place that the text does not show, so a loop may be missed.");
}

}  // namespace

amd::Code cost(const Function& function, const gpu::Gpu& gpu, const Workgroup& workgroup, bool with_meanings) {
  check_card(function, gpu);
  amd::Code code{.wave_size = wave_size_of(function, *gpu.amd),
                 .unit_names = {"vector ALU", "special function", "matrix", "scalar", "LDS", "vector memory"},
                 .loops = find_loops(function.instructions)};
  const CycleCounter cycles(gpu, code.wave_size);
  std::vector<std::optional<amd::Access>> accesses = find_accesses(function);
  double packed = 0, dual = 0;
  code.steps.reserve(accesses.size());
  for (std::size_t at = 0; at < accesses.size(); ++at) {
    const Instruction& instruction = function.instructions[at];
    const Mnemonic& mnemonic = *instruction.mnemonic;
    amd::Step step{
        .offset = offset_of(function, at),

        .label = instruction.is_target ? instruction.label : "",
        .text = instruction.text,
        .meaning = with_meanings ? meaning(instruction, accesses[at]) : "",
        .target = instruction.target ? std::optional(offset_of(function, *instruction.target)) : std::nullopt,
        .source = instruction.source,
        .category = category_of(mnemonic, accesses[at]),
        .access = std::move(accesses[at])};
    count_arithmetic(mnemonic, step.arithmetic);
    for (const Operation& second : instruction.dual) count_arithmetic(*second.mnemonic, step.arithmetic);
    cycles.count(instruction, step);
    packed += mnemonic.packed;
    dual += !instruction.dual.empty();
    if (!mnemonic.opcode) code.unknown_opcodes.push_back(mnemonic.text);
    code.steps.push_back(std::move(step));
  }
  if (packed != 0) code.facts.push_back({"packed_instructions", "packed instructions", packed});
  if (dual != 0) code.facts.push_back({"dual_issue_instructions", "dual-issue instructions", dual});
  add_resources(function, *gpu.amd, workgroup, code);
  add_notes(function, gpu, code);
  return code;
}

}  // namespace lanewise::gcn
