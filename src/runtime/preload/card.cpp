#include "runtime/preload/card.hpp"

#include <algorithm>
#include <cstdio>

#include "base/scan.hpp"
#include "load/binary.hpp"
#include "results/stream.hpp"
#include "runtime/preload/redirect.hpp"
#include "runtime/preload/reporting.hpp"
#include "session/device.hpp"

namespace lanewise::runtime {
namespace {

// The executor knows the device's own runtime only by the names of the driver's routines.
session::LaunchOutcome launch_on(session::Device& device, const Function& function,
                                 const session::LaunchRequest& request) {
  try {
    return device.launch(*function.unit->linked, *function.kernel, request);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (!scan::contains(message, "__cuda_syscall_cnp") && !scan::contains(message, "@fdesc")) throw;
    throw unsupported("{} uses dynamic parallelism (launches from the device), which lanewise does not model",
                      function_name(function.name));
  }
}

}  // namespace

Card::Card(CodeRegistry& code)
    : code_(code),
      gpu_(gpu::find(journal().settings().gpu)),
      selection_(journal().settings()),
      encoder_(std::make_unique<results::LaunchEncoder>()) {}

Card::~Card() = default;

session::Device& Card::device() {
  if (device_) return *device_;
  const Settings& settings = journal().settings();
  session::Options options;
  options.threads = settings.threads;
  options.instruction_limit = settings.instruction_limit;
  options.check_races = settings.check_races;
  options.keep_caches = settings.keep_caches;
  if (!settings.unfused_builds.empty()) options.numerics = session::numerics_options_from(settings.unfused_builds);
  options.reuses_launches = true;
  options.progress = [this](double share_done) { return report_progress(share_done); };
  return *(device_ = std::make_unique<session::Device>(gpu_, options));
}

exec::Memory& Card::memory() { return device().memory(); }

void Card::load(Unit& unit) {
  if (unit.module) return;
  const load::FatBinary binary = load::device_code_at(unit.image);
  require(!binary.images.empty(), cudaErrorInvalidKernelImage);
  const load::Image& image = binary.required_image(gpu_.sm_version, gpu_.name);
  unit.module = load::load_image(image, gpu_.sm_version);
  unit.source_sm_version = image.sm_version;
  journal().append({EntryKind::kCompiler, unit.module->compiler_version});
}

void Card::link(Unit& unit) {
  if (unit.linked != nullptr) return;
  load(unit);
  unit.linked = &device().link(unit.module);
  for (const auto& [pointer, name] : unit.managed)
    if (const auto place = device_->variable(*unit.linked, name)) *pointer = place->data();
}

void Card::unlink(Unit& unit) {
  if (unit.linked != nullptr) device_->unlink(*std::exchange(unit.linked, nullptr));
}

Function& Card::function(const void* handle) {
  const auto known = code_.functions.find(handle);
  require(known != code_.functions.end(), cudaErrorInvalidResourceHandle);
  Function& function = *known->second;
  if (function.kernel == nullptr) {
    load(*function.unit);
    const std::vector<load::Kernel>& kernels = function.unit->module->kernels;
    const auto kernel = std::ranges::find(kernels, function.name, &load::Kernel::name);
    require(kernel != kernels.end(), cudaErrorSymbolNotFound);
    function.kernel = &*kernel;
  }
  return function;
}

std::span<std::byte> Card::variable(const Symbol& symbol, cudaError_t missing) {
  link(*symbol.unit);
  const auto place = device_->variable(*symbol.unit->linked, symbol.name);
  if (!place) throw Refusal{missing};
  return *place;
}

double Card::run(const KernelLaunch& launch) {
  Function& launched = function(launch.function);
  link(*launched.unit);
  session::LaunchRequest request{launch.grid, launch.block, launch.cluster, launch.shared_bytes};
  request.dynamic_shared_limit = launched.dynamic_shared_limit;
  request.preferred_carveout = launch.preferred_carveout.value_or(launched.preferred_carveout);
  request.cooperative = launch.cooperative;
  request.large_clusters = launched.large_clusters;
  request.parameters = launch.parameters;
  request.measured = selection_.takes(launched, launch);
  request.sampled = journal().settings().sample;

  running_ = &launched;
  const session::LaunchOutcome outcome = launch_on(*device_, launched, request);
  ++launch_count_;
  if (std::exchange(progress_shown_, false) || is_time_for_a_word())
    journal().append({EntryKind::kLaunchCount, "", static_cast<double>(launch_count_)});
  if (outcome.report) journal().append({EntryKind::kLaunch, encoder_->encode(*outcome.report)});
  output_ += outcome.output;
  errors_ += outcome.errors;
  if (journal().settings().kill && selection_.has_had_enough()) {
    show_output();
    stop({ExitStatus::kFine, ""});
  }

  auto status = static_cast<cudaError_t>(outcome.status);
  if (status == cudaErrorInvalidConfiguration && !built_with_cuda_12()) status = cudaErrorInvalidValue;
  require(!outcome.refused, status);
  failure_ = status;
  untimed_launches_ |= outcome.nanoseconds == 0;
  return outcome.nanoseconds;
}

bool Card::is_time_for_a_word() {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_word_ < std::chrono::milliseconds(200)) return false;
  last_word_ = now;
  return true;
}

bool Card::report_progress(double share_done) {
  if (is_time_for_a_word()) {
    journal().append({EntryKind::kProgress, running_->name, share_done});
    progress_shown_ = true;
  }
  return true;
}

void Card::show_output() {
  for (const auto& [text, stream] : {std::pair{&output_, stdout}, {&errors_, stderr}}) {
    if (text->empty()) continue;
    std::fwrite(text->data(), 1, text->size(), stream);
    std::fflush(stream);
    text->clear();
  }
}

void Card::synchronise() {
  show_output();
  failure_seen_ = has_failed();
  require_sound();
}

void Card::reset() {
  show_output();
  for (const auto& [handle, unit] : code_.units) {
    unit->linked = nullptr;
    for (auto& [name, function] : unit->functions) function = {unit.get(), name};
  }
  device_.reset();
  failure_ = cudaSuccess;
  failure_seen_ = false;
  for (const auto& [handle, unit] : code_.units)
    if (!unit->managed.empty()) link(*unit);
}

}  // namespace lanewise::runtime
