#include "runtime/program_run.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <set>
#include <thread>

#include "base/kernel_name.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "base/wording.hpp"
#include "results/stream.hpp"
#include "runtime/journal.hpp"

namespace lanewise::runtime {
namespace {

std::string prepended(const char* variable, const std::string& first) {
  const std::string rest = environment_variable(variable);
  return fmt::format("{}={}{}{}", variable, first, rest.empty() ? "" : ":", rest);
}

ProcessSetup program_setup(const ProgramRun& run, const JournalReader& journal) {
  ProcessSetup setup{run.command, journal.environment(run.settings), {{run.output_descriptor, STDOUT_FILENO}}};
  const std::string library = preload_library();
  // LD_PRELOAD cannot hold a path with a space, so the folder goes in the search path.
  setup.environment.insert(
      setup.environment.end(),
      {prepended("LD_LIBRARY_PATH", library.substr(0, library.rfind('/'))),
       prepended("LD_PRELOAD",
                 "liblanewise_preload.so:liblanewise_cudart13.so:liblanewise_cudart12.so:liblanewise_cuda1.so"),
       prepended("ASAN_OPTIONS", "verify_asan_link_order=0")});
  return setup;
}

bool asks_to_stop(int signal) { return signal == SIGINT || signal == SIGTERM; }

// Builds the outcome from the journal's entries.
class Collector {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  void receive(const JournalEntry& entry) {
    results::Report& report = outcome_.report;
    switch (entry.kind) {
      case EntryKind::kLaunch: report.launches.push_back(decoder_.decode(entry.text)); break;
      case EntryKind::kProgress: advance(entry); break;
      case EntryKind::kLaunchCount:
        progress_.launches = static_cast<std::uint64_t>(entry.number);
        progress_.kernel.clear();
        break;
      case EntryKind::kUnmatched: unmatched_.insert(function_name(std::string(entry.text))); break;
      case EntryKind::kNote:
        if (std::ranges::count(report.notes, entry.text) == 0) report.notes.emplace_back(entry.text);
        break;
      case EntryKind::kCompiler:
        if (report.provenance.nvcc_version.empty()) report.provenance.nvcc_version = entry.text;
        break;
      case EntryKind::kStop:
        stopped_ = true;
        if (report.incomplete.empty()) report.incomplete = entry.text;
        outcome_.status = std::max(outcome_.status, static_cast<ExitStatus>(entry.number));
        break;
    }
  }

  const Progress& progress() {
    progress_.seconds = seconds();
    progress_.launches = std::max<std::uint64_t>(progress_.launches, outcome_.report.launches.size());
    return progress_;
  }

  ProgramOutcome finish(const ProcessEnd& end, bool interrupted) && {
    outcome_.interrupted = interrupted;
    if (outcome_.report.launches.empty() && !unmatched_.empty())
      outcome_.report.notes.push_back(
          fmt::format("The kernel name left out {}.", listed({unmatched_.begin(), unmatched_.end()})));
    if (stopped_ && !interrupted) {
      outcome_.failure = outcome_.report.incomplete;
    } else if (interrupted || end.signal != 0) {
      outcome_.status = ExitStatus::kFailed;
      outcome_.failure = interrupted ? "the run was interrupted" : "the program " + end.describe();
      if (!interrupted && end.signal == SIGKILL)
        outcome_.failure += ", as happens when this machine runs out of memory";
      outcome_.report.incomplete = outcome_.failure;
    } else if (end.status != 0) {
      outcome_.status = ExitStatus::kFailed;
      outcome_.failure = "the program " + end.describe();
      outcome_.report.notes.push_back("The program " + end.describe() + '.');
    }
    return std::move(outcome_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  void advance(const JournalEntry& entry) {
    if (progress_.kernel != entry.text || entry.number < progress_.share_done) first_ = {seconds(), entry.number};
    progress_.kernel = entry.text;
    progress_.share_done = entry.number;
    const double gained = entry.number - first_.share;
    progress_.seconds_left = gained > 0 ? (seconds() - first_.seconds) * (1 - entry.number) / gained : 0;
  }

  Clock::time_point start_ = Clock::now();
  results::LaunchDecoder decoder_;
  ProgramOutcome outcome_;
  Progress progress_;
  struct {
    double seconds = 0, share = 0;
  } first_;  // sighting of the running launch
  std::set<std::string> unmatched_;
  bool stopped_ = false;
};

}  // namespace

ProgramOutcome run_program(const ProgramRun& run) {
  constexpr long kPollNanoseconds = 20'000'000;
  constexpr double kGraceSeconds = 1;  // for a program that handles the interruption itself
  JournalReader journal;
  Collector collector;
  const HeldSignals signals({SIGCHLD, SIGINT, SIGTERM});
  Process program(program_setup(run, journal));
  const std::jthread helper(run.meanwhile ? run.meanwhile : [] {});

  std::optional<double> interrupted_at;
  std::optional<ProcessEnd> end;
  while (!end) {
    if (const int signal = signals.take(kPollNanoseconds); asks_to_stop(signal) && !interrupted_at) {
      interrupted_at = collector.seconds();
      kill(program.id(), signal);
    }
    if (interrupted_at && collector.seconds() > *interrupted_at + kGraceSeconds) kill(program.id(), SIGKILL);
    end = program.ended();
    journal.read_new_entries([&](const JournalEntry& entry) { collector.receive(entry); });
    if (run.progress && !end) run.progress(collector.progress());
  }
  const bool interrupted = asks_to_stop(signals.take(0)) || interrupted_at.has_value();
  return std::move(collector).finish(*end, interrupted);
}

std::string preload_library() {
  std::string path = installation_root() + "/lib/lanewise/liblanewise_preload.so";
  if (access(path.c_str(), R_OK) != 0) throw bad_input("lanewise is not installed whole: {} is missing", path);
  return path;
}

Error python_refusal() {
  return unsupported(
      "a Python program cannot be profiled whole, because PyTorch and its like need the real driver. Use the lanewise "
      "Python package instead: it runs Triton kernels and an extension's CUDA kernels on CPU tensors");
}

}  // namespace lanewise::runtime
