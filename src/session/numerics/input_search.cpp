#include "session/numerics/input_search.hpp"

#include <fmt/core.h>

#include <cstring>
#include <map>

#include "exec/warp_access.hpp"
#include "isa/sass/influence.hpp"
#include "isa/sass/properties.hpp"
#include "measure/numerics/float_code.hpp"
#include "measure/numerics/fused_runs.hpp"
#include "measure/numerics/written_memory.hpp"

namespace lanewise::session {
namespace {

constexpr int kAttempts = 4, kSecantSteps = 10;
constexpr std::size_t kMostInputs = 16;

exec::Format format_of(load::Scalar scalar) {
  if (scalar.kind == load::Scalar::Kind::kBfloat) return exec::kBf16;
  return scalar.bytes == 8 ? exec::kF64 : scalar.bytes == 4 ? exec::kF32 : exec::kF16;
}

bool is_free(const Argument& argument) {
  return argument.guessed && argument.parameter->scalar && argument.parameter->scalar->is_real();
}

// Sees the first run of one multiply-add in the first block, and what its thread had loaded by then.
class Probe : public exec::Observer {
 public:
  Probe(const sass::Code& code, std::uint32_t instruction, std::span<const std::byte> parameters)
      : code_(code), instruction_(instruction), parameters_(parameters) {}

  std::unique_ptr<exec::BlockObserver> watch(std::uint64_t block_index) override {
    return block_index == 0 ? std::make_unique<FirstBlock>(*this) : nullptr;
  }

  std::optional<std::array<double, 3>> operands;
  std::vector<std::uint64_t> loaded;

 private:
  class FirstBlock : public exec::BlockObserver {
   public:
    explicit FirstBlock(Probe& probe) : BlockObserver(kSteps | kGlobalAccesses), probe_(probe) {}

    void accessed(const exec::Access& access) override {
      if (probe_.operands || access.kind != exec::AccessKind::kLoad) return;
      exec::for_each_lane(access.lanes, [&](std::uint32_t lane) {
        for (std::uint32_t byte = 0; byte < std::min(access.bytes, 32U); byte += 2)
          loaded_[{access.warp, lane}].push_back(access.base + (*access.offsets)[lane] + byte);
      });
    }

    void before(std::uint32_t instruction, exec::Warp& warp, exec::LaneMask lanes) override {
      if (instruction != probe_.instruction_ || lanes == 0 || probe_.operands) return;
      const std::uint32_t lane = std::countr_zero(lanes);
      const measure::Sum sum = *measure::sum_of(probe_.code_.instructions[instruction]);
      probe_.operands = {probe_.read(*sum.a, sum.format, warp, lane), probe_.read(*sum.b, sum.format, warp, lane),
                         probe_.read(*sum.c, sum.format, warp, lane)};
      probe_.loaded = std::move(loaded_[{exec::warp_index(warp), lane}]);
    }

   private:
    Probe& probe_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::uint64_t>> loaded_;
  };

  double read(const sass::Operand& operand, exec::Format format, const exec::Warp& warp, std::uint32_t lane) const {
    if (operand.kind == sass::OperandKind::kFloat) return operand.real;
    if (operand.kind == sass::OperandKind::kInteger)
      return exec::decode(format, static_cast<std::uint64_t>(operand.integer) << (format == exec::kF64 ? 32 : 0));
    std::array<std::uint32_t, 2> words{};
    const std::optional<std::size_t> parameter = sass::parameter_word(operand, code_.sm_version);
    const exec::Slot file =
        operand.kind == sass::OperandKind::kRegister ? exec::kFirstRegister : exec::kFirstUniformRegister;
    for (int at = 0; at < (format == exec::kF64 ? 2 : 1); ++at) {
      if (parameter && 4 * (*parameter + at + 1) <= parameters_.size())
        std::memcpy(&words[at], &parameters_[4 * (*parameter + at)], 4);
      if (sass::is_register(operand) && !sass::is_zero(operand))
        words[at] = warp.read(exec::word(file, operand.index + at))[lane];
    }
    const double value =
        exec::decode(format, std::bit_cast<std::uint64_t>(words) >> (operand.name == "H1_H1" ? 16 : 0));
    return (operand.absolute ? std::abs(value) : value) * (operand.negated ? -1 : 1);
  }

  const sass::Code& code_;
  std::uint32_t instruction_;
  std::span<const std::byte> parameters_;
};

}  // namespace

double InputSearch::Input::value() const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, parameter->scalar->bytes);
  return exec::decode(format_of(*parameter->scalar), bits);
}

void InputSearch::Input::set(double value) const { parameter->scalar->store(value, place); }

InputSearch::InputSearch(const DeepStudy& deep, const LaunchPlan& plan, StagedLaunch& staged)
    : deep_(deep),
      plan_(plan),
      staged_(staged),
      parameters_(staged.request.parameters.begin(), staged.request.parameters.end()) {
  staged.request.parameters = parameters_;
  for (const Argument& argument : plan.arguments) {
    const Parameter& parameter = *argument.parameter;
    if (is_free(argument) && !parameter.is_pointer && parameter.offset + parameter.scalar->bytes <= parameters_.size())
      scalars_.emplace_back(Input{&parameter, &parameters_[parameter.offset]}).set(next_value());
  }
}

double InputSearch::next_value() {
  random_state_ = random_state_ * 6364136223846793005 + 1442695040888963407;
  return 1 + static_cast<double>(random_state_ >> 12) * 0x1p-52;
}

LaunchOutcome InputSearch::run_and_undo(exec::Observer* probe) {
  measure::WrittenMemory written(staged_.device.memory());
  staged_.request.observers = {&written};
  if (probe != nullptr) staged_.request.observers.push_back(probe);
  staged_.request.measured = probe == nullptr;
  LaunchOutcome outcome = staged_.run();
  written.undo();
  return outcome;
}

std::optional<InputSearch::Trial> InputSearch::trial(std::uint32_t instruction) {
  Probe probe(*deep_.study.code, instruction, parameters_);
  run_and_undo(&probe);
  if (!probe.operands) return std::nullopt;
  const exec::Format format = *measure::result_format(deep_.study.flow.instruction(instruction));
  const auto [a, b, c] = *probe.operands;
  return Trial{std::fma(a, b, c), measure::fused_in(format, a, b, c),
               measure::rounded_to(format, measure::rounded_to(format, a * b) + c), std::move(probe.loaded)};
}

std::vector<InputSearch::Input> InputSearch::inputs_of(const Trial& trial) const {
  std::vector<Input> inputs = scalars_;
  for (auto address = trial.loaded.rbegin();
       address != trial.loaded.rend() && inputs.size() < scalars_.size() + kMostInputs; ++address) {
    for (const StagedLaunch::Buffer& buffer : staged_.buffers) {
      const auto start = reinterpret_cast<std::uint64_t>(buffer.bytes.data());
      const std::uint64_t offset = *address - start - staged_.device.memory().skew_at(start);
      if (offset >= buffer.bytes.size() ||
          !is_free(*std::ranges::find(plan_.arguments, buffer.parameter, &Argument::parameter)))
        continue;
      const std::uint32_t bytes = buffer.parameter->scalar->bytes;
      if (offset % bytes == 0 && std::ranges::count(inputs, &buffer.bytes[offset], &Input::place) == 0)
        inputs.push_back({buffer.parameter, &buffer.bytes[offset], offset / bytes});
    }
  }
  std::ranges::sort(inputs, {}, [](const Input& input) { return std::pair(input.parameter->offset, input.element); });
  return inputs;
}

bool InputSearch::solve(std::uint32_t instruction, const Input& input, double start_sum) {
  const double start = input.value();
  double x = start, sum = start_sum;
  input.set(start * 1.25);
  for (int step = 0; step < kSecantSteps; ++step) {
    const std::optional<Trial> next = trial(instruction);
    if (next && next->unfused == 0 && next->fused != 0) return true;
    if (!next || next->sum == sum || !std::isfinite(next->sum)) break;
    const double now = input.value();
    input.set(now - next->sum * (now - x) / (next->sum - sum));
    x = now;
    sum = next->sum;
  }
  input.set(start);
  return false;
}

std::optional<std::vector<results::FoundInput>> InputSearch::make_cancel(std::uint32_t instruction) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::optional<Trial> start = trial(instruction);
    if (!start) return std::nullopt;
    std::vector<Input> inputs = inputs_of(*start);
    std::erase_if(inputs, [&](const Input& input) {
      const double kept = input.value();
      input.set(kept * 1.25 + 0.25);
      const std::optional<Trial> moved = trial(instruction);
      input.set(kept);
      return moved && moved->sum == start->sum;
    });
    if (std::any_of(inputs.rbegin(), inputs.rend(),
                    [&](const Input& input) { return solve(instruction, input, start->sum); })) {
      std::vector<results::FoundInput> found;
      found.reserve(inputs.size());
      for (const Input& input : inputs)
        found.push_back(
            {input.element ? fmt::format("{}[{}]", input.parameter->name, *input.element) : input.parameter->name,
             std::string(measure::precision_name(format_of(*input.parameter->scalar))), input.value()});
      return found;
    }
    if (inputs.empty()) break;
    for (const Input& input : inputs) input.set(next_value());
  }
  return std::nullopt;
}

}  // namespace lanewise::session
