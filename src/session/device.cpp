#include "session/device.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/process.hpp"
#include "exec/executor.hpp"
#include "exec/heap.hpp"
#include "exec/texture/texture.hpp"
#include "isa/sass/generation.hpp"
#include "session/launch_check.hpp"
#include "session/launch_constants.hpp"
#include "session/linked_module.hpp"
#include "session/measurement.hpp"
#include "session/numerics/launch_study.hpp"
#include "session/reuse.hpp"
#include "session/sampling.hpp"

namespace lanewise::session {
namespace {

// A second or more of an H100's time in a single block.
constexpr std::uint64_t kDefaultInstructionLimit = std::uint64_t{1} << 32;
constexpr std::uint32_t kBankBytes = 1 << 16, kLargestStack = 512 << 10;
constexpr std::uint64_t kFirstCodeAddress = 0x7000'0000'0000;
constexpr int kUserConstantBank = 3;

LaunchStatus status_of(const std::vector<exec::Fault>& faults) {
  for (const exec::Fault& fault : faults) {
    switch (fault.kind) {
      case exec::FaultKind::kOutOfBounds: break;
      case exec::FaultKind::kMisaligned: return LaunchStatus::kMisalignedAddress;
      case exec::FaultKind::kStackOverflow: return LaunchStatus::kIllegalAddress;
      case exec::FaultKind::kBadJump: return LaunchStatus::kInvalidProgramCounter;
      case exec::FaultKind::kTrap: return LaunchStatus::kLaunchFailure;
      case exec::FaultKind::kAssertion: return LaunchStatus::kAssert;
      case exec::FaultKind::kDeadlock:
      case exec::FaultKind::kInstructionLimit: return LaunchStatus::kTimeout;
    }
  }
  return LaunchStatus::kSuccess;
}

LaunchOutcome with_time(LaunchOutcome outcome) {
  if (outcome.report && outcome.report->timing) outcome.nanoseconds = outcome.report->timing->nanoseconds;
  return outcome;
}

// Also notes the blocks in `facts`.
GridSample choose_sample(const exec::Program& program, measure::LaunchFacts& facts) {
  const Dim3 grid = facts.grid, cluster = facts.cluster,
             clusters{grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z};
  GridSample sample = program.may_wait_on_blocks ? sample_prefix(clusters) : sample_grid(clusters);
  for (const std::uint64_t index : sample.indices)
    for (const std::uint64_t block : exec::blocks_of_cluster(grid, cluster, index))
      facts.sampled_blocks.push_back(block);
  std::sort(facts.sampled_blocks.begin(), facts.sampled_blocks.end());
  return sample;
}

}  // namespace

struct Device::State {
  State(gpu::Gpu card, Options chosen)
      : gpu(std::move(card)),
        options(std::move(chosen)),
        memory(gpu.memory_bytes),
        executor(options.threads != 0 ? options.threads : core_count()),
        bank(reserve(kBankBytes), kBankBytes),
        grid_workspace(reserve(64), 64) {}

  gpu::Gpu gpu;
  Options options;
  exec::Memory memory;
  exec::Executor executor;
  std::span<std::byte> bank, grid_workspace;
  MeasurementHistory history;
  LaunchReuse reuse{memory};
  std::vector<std::unique_ptr<LinkedModule>> modules;
  std::uint64_t next_code_address = kFirstCodeAddress;
  std::uint64_t launches = 0;
  std::uint32_t stack_bytes = 1024;
  std::uint64_t heap_bytes = 8 << 20;
  std::optional<exec::Heap> heap;
  exec::TextureTable textures;
  std::map<const LinkedKernel*, FloatKernel> float_kernels;

  std::byte* reserve(std::uint64_t bytes, exec::MemoryKind kind = exec::MemoryKind::kModule) {
    void* start = memory.allocate(bytes, kind);
    if (start == nullptr)
      throw bad_input("the GPU's memory has no room left for {} bytes that the driver needs", bytes);
    return static_cast<std::byte*>(start);
  }

  std::optional<std::string> reuse_key(const LinkedKernel& linked, const LaunchRequest& request) const;
  std::vector<exec::MemoryUse> with_constants(std::vector<exec::MemoryUse> uses, const LinkedKernel& linked) const;
  void fill_bank(LinkedKernel& linked, const measure::LaunchFacts& facts, const LaunchRequest& request,
                 std::uint32_t reserved);
  exec::Launch prepare(LinkedModule& module, LinkedKernel& linked, const measure::LaunchFacts& facts,
                       const LaunchRequest& request);
};

// None where the launch must run whatever came before it.
std::optional<std::string> Device::State::reuse_key(const LinkedKernel& linked, const LaunchRequest& request) const {
  if (!options.reuses_launches || options.keep_caches || options.numerics || request.sampled ||
      !request.observers.empty() || linked.program.has_side_channels || reads_launch_number(linked.program))
    return std::nullopt;
  std::string key(reinterpret_cast<const char*>(request.parameters.data()), request.parameters.size());
  const auto append = [&](const auto&... values) {
    (key.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  };
  append(linked.program.id, request.grid, request.block, request.cluster, request.dynamic_shared_bytes,
         request.preferred_carveout, request.cooperative, request.measured, stack_bytes, textures.removals());
  return key;
}

// Adds the constant banks, but for bank 0, whose contents the key settles.
std::vector<exec::MemoryUse> Device::State::with_constants(std::vector<exec::MemoryUse> uses,
                                                           const LinkedKernel& linked) const {
  std::erase_if(
      uses, [&](const exec::MemoryUse& use) { return use.address == reinterpret_cast<std::uint64_t>(bank.data()); });
  for (const exec::ConstantBanks& banks : linked.banks)
    for (std::size_t at = 1; at < banks.size(); ++at)
      if (!banks[at].empty()) uses.push_back({reinterpret_cast<std::uint64_t>(banks[at].data()), true});
  return uses;
}

void Device::State::fill_bank(LinkedKernel& linked, const measure::LaunchFacts& facts, const LaunchRequest& request,
                              std::uint32_t reserved) {
  const std::size_t end = facts.kernel.parameter_offset + request.parameters.size();
  if (end > bank.size())
    throw bad_input("{} bytes of kernel parameters are more than a launch can take", request.parameters.size());
  std::memset(grid_workspace.data(), 0, grid_workspace.size());
  write_launch_constants(
      bank, facts.code.sm_version,
      {.grid = facts.grid,
       .block = facts.block,
       .cluster = facts.cluster,
       .launch_number = ++launches,
       .sm_count = gpu.sm_count,
       .dynamic_shared_bytes = request.dynamic_shared_bytes,
       .reserved_shared_bytes = reserved,
       .all_shared_bytes = reserved + facts.needs.shared_bytes,
       .user_constants = reinterpret_cast<std::uint64_t>(linked.banks[0][kUserConstantBank].data()),
       .grid_workspace = request.cooperative ? reinterpret_cast<std::uint64_t>(grid_workspace.data()) : 0});
  std::copy(request.parameters.begin(), request.parameters.end(), bank.begin() + facts.kernel.parameter_offset);
  for (exec::ConstantBanks& banks : linked.banks)
    banks[0] = bank.first(std::max<std::size_t>(end, sass::generation(facts.code.sm_version).parameters));
}

exec::Launch Device::State::prepare(LinkedModule& module, LinkedKernel& linked, const measure::LaunchFacts& facts,
                                    const LaunchRequest& request) {
  // Before Hopper, the driver's part of shared memory comes after the kernel's.
  const std::uint32_t reserved = facts.code.sm_version >= 90 ? gpu.limits.reserved_shared_bytes_per_block : 0;
  const std::uint32_t reserved_after =
      facts.code.sm_version >= 90 || !linked.program.reads_shared_size ? 0 : gpu.limits.reserved_shared_bytes_per_block;
  fill_bank(linked, facts, request, reserved + reserved_after);
  if (linked.program.has_side_channels && !heap)
    heap.emplace(reinterpret_cast<std::uint64_t>(reserve(heap_bytes, exec::MemoryKind::kHeap)), heap_bytes);
  return {.program = linked.program,
          .memory = memory,
          .grid = facts.grid,
          .block = facts.block,
          .cluster = facts.cluster,
          .banks = linked.banks,
          .shared_bytes = reserved + facts.needs.shared_bytes + reserved_after,
          .reserved_shared_bytes = reserved,
          .stack_bytes = (std::min(std::max(stack_bytes, facts.kernel.stack_bytes), kLargestStack) + 31) / 32 * 32,
          .sm_count = gpu.sm_count,
          .resident_blocks = std::uint64_t{facts.occupancy.blocks_per_sm} * gpu.sm_count,
          .missing_functions = module.missing_functions(),
          .heap = heap ? &*heap : nullptr,
          .textures = &textures,
          .instruction_limit = options.instruction_limit != 0 ? options.instruction_limit : kDefaultInstructionLimit,
          .progress = &options.progress};
}

Device::Device(gpu::Gpu gpu, Options options) : state_(std::make_unique<State>(std::move(gpu), std::move(options))) {
  if (const std::string target = environment_variable("LANEWISE_SIMD");
      !target.empty() && !exec::choose_simd_target(target))
    throw bad_input("LANEWISE_SIMD is '{}'; it may be avx512, avx2 or portable, where this CPU has that", target);
}
Device::~Device() = default;

const gpu::Gpu& Device::gpu() const { return state_->gpu; }
exec::Memory& Device::memory() { return state_->memory; }
exec::TextureTable& Device::textures() { return state_->textures; }
void Device::note_write(const void* address) { state_->reuse.note_write(reinterpret_cast<std::uint64_t>(address)); }
void Device::set_stack_bytes(std::uint32_t bytes) { state_->stack_bytes = bytes; }
void Device::set_heap_bytes(std::uint64_t bytes) { state_->heap_bytes = bytes; }

LinkedModule& Device::link(std::shared_ptr<const load::Module> module) {
  const std::uint64_t address = state_->next_code_address;
  state_->next_code_address += (module->functions.size() + 1) * LinkedModule::kBytesPerFunction;
  return *state_->modules.emplace_back(std::make_unique<LinkedModule>(std::move(module), state_->memory, address));
}

void Device::unlink(LinkedModule& module) {
  state_->history.forget_kernels();
  state_->reuse.forget();
  state_->float_kernels.clear();
  std::erase_if(state_->modules, [&](const auto& own) { return own.get() == &module; });
}

std::optional<std::span<std::byte>> Device::variable(LinkedModule& module, std::string_view name) {
  return module.variable(name);
}

LaunchOutcome Device::launch(LinkedModule& module, const load::Kernel& kernel, const LaunchRequest& request) {
  State& state = *state_;
  LinkedKernel& linked = module.kernel(kernel);
  const sass::Code& code = *linked.program.code;
  if (std::optional<LaunchRefusal> refusal = check_launch(state.gpu, kernel, request))
    return {.status = refusal->status,
            .refused = true,
            .report = refused_launch(kernel, &code, request.grid, request.block, std::move(refusal->reason),
                                     std::move(refusal->fix))};

  const std::optional<std::string> key = state.reuse_key(linked, request);
  if (const LaunchReuse::Earlier* earlier = key ? state.reuse.find(*key) : nullptr) {
    ++state.launches;
    LaunchOutcome outcome{.report = earlier->report};
    if (outcome.report) outcome.report->reused = true;
    return with_time(std::move(outcome));
  }

  const Dim3 cluster = cluster_of(kernel, request);
  const gpu::BlockNeeds needs = block_needs(kernel, request);
  measure::LaunchFacts facts{
      state.gpu, kernel, code, state.memory, request.grid, request.block, cluster, request.dynamic_shared_bytes, needs};
  facts.occupancy = gpu::occupancy(state.gpu, needs);
  exec::Launch launch = state.prepare(module, linked, facts, request);

  const GridSample sample =
      request.sampled && !request.cooperative ? choose_sample(linked.program, facts) : GridSample{};
  launch.chosen_clusters = sample.indices;
  launch.weights = sample.weights;

  std::optional<Measurement> measurement;
  std::vector<exec::Observer*> observers;
  if (request.measured) observers = measurement.emplace(facts, state.options, state.history).observers();
  observers.insert(observers.end(), request.observers.begin(), request.observers.end());
  launch.observers = observers;
  std::optional<LaunchStudy> study;
  if (request.measured && state.options.numerics)
    study.emplace(state.float_kernels
                      .try_emplace(&linked, module.shared_module(), kernel, linked.program, *state.options.numerics)
                      .first->second,
                  launch, request.parameters, state.executor);
  exec::Result result = study ? study->run() : state.executor.run(launch);

  LaunchOutcome outcome{.status = status_of(result.faults),
                        .abandoned = result.abandoned,
                        .output = std::move(result.output),
                        .errors = std::move(result.errors)};
  const measure::Execution execution{std::move(result.counts), std::move(result.faults)};
  if (!measurement && !execution.faults.empty()) measurement.emplace(facts, state.options, state.history);
  if (measurement && !result.abandoned) outcome.report = measurement->finish(execution);
  if (study && outcome.report)
    study->add_to(*outcome.report,
                  [&](const measure::WhatIf& change) { return measurement->nanoseconds_if(execution, change); });
  if (state.options.reuses_launches)
    state.reuse.ran(result.abandoned || !execution.faults.empty() ? std::nullopt : key,
                    state.with_constants(std::move(result.uses), linked), outcome.report);
  return with_time(std::move(outcome));
}

}  // namespace lanewise::session
