#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>

#include "exec/memory.hpp"
#include "gpu/gpu.hpp"
#include "runtime/preload/code.hpp"
#include "runtime/preload/selection.hpp"
#include "runtime/preload/work.hpp"

namespace lanewise::results {
class LaunchEncoder;
}
namespace lanewise::session {
class Device;
}

namespace lanewise::runtime {

// The emulated GPU as a program meets it: code is loaded on first use, a kernel's errors and output wait for the next
// synchronisation, and each launch goes to the journal.
class Card {
 public:
  explicit Card(CodeRegistry& code);
  ~Card();

  const gpu::Gpu& gpu() const { return gpu_; }
  session::Device& device();
  exec::Memory& memory();
  Selection& selection() { return selection_; }

  void load(Unit& unit);
  void link(Unit& unit);
  void unlink(Unit& unit);
  // By host stub or handle. Its `kernel` is set.
  Function& function(const void* handle);
  std::span<std::byte> variable(const Symbol& symbol, cudaError_t missing);

  // Gives the predicted nanoseconds.
  double run(const KernelLaunch& launch);
  bool has_failed() const { return failure_ != cudaSuccess; }
  bool has_unshown_output() const { return !output_.empty(); }
  // Whether any launch has run without a prediction of its time.
  bool has_untimed_launches() const { return untimed_launches_; }

  void show_output();
  void synchronise();
  // Once a synchronisation has shown that a kernel failed, every call fails in the same way.
  void require_sound() const { require(!failure_seen_, failure_); }
  void reset();

 private:
  bool is_time_for_a_word();
  bool report_progress(double share_done);

  CodeRegistry& code_;
  gpu::Gpu gpu_;
  Selection selection_;
  std::unique_ptr<session::Device> device_;
  std::unique_ptr<results::LaunchEncoder> encoder_;
  std::string output_, errors_;
  cudaError_t failure_ = cudaSuccess;
  bool failure_seen_ = false, untimed_launches_ = false;

  std::uint64_t launch_count_ = 0;
  const Function* running_ = nullptr;
  std::chrono::steady_clock::time_point last_word_;
  bool progress_shown_ = false;
};

}  // namespace lanewise::runtime
