#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "results/report.hpp"
#include "runtime/settings.hpp"

namespace lanewise::runtime {

struct Progress {
  double seconds = 0;          // since the program started
  std::uint64_t launches = 0;  // that have ended
  std::string kernel;          // of a long launch that is running; empty where there is none
  double share_done = 0;       // of that launch
  double seconds_left = 0;
};

struct ProgramRun {
  std::vector<std::string> command;  // the executable's path, and its arguments
  Settings settings;
  int output_descriptor = 1;  // takes the program's standard output
  std::function<void(const Progress&)> progress;
  std::function<void()> meanwhile;  // runs on a thread of its own once the program has started
};

struct ProgramOutcome {
  results::Report report;  // its launches, notes, compiler version and any reason for ending early
  ExitStatus status = ExitStatus::kFine;
  std::string failure;  // the cause of any other status
  bool interrupted = false;
};

// Runs a program on the stand-in runtime. A crash or Ctrl-C ends the program, and this returns what had finished.
ProgramOutcome run_program(const ProgramRun& run);

// The stand-in's file. A program may also be linked to it directly.
std::string preload_library();

// Why a Python program is not run, and what to do instead.
Error python_refusal();

}  // namespace lanewise::runtime
