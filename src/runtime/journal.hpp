#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "runtime/settings.hpp"

// How a profiled program, and any process that it starts, reports to the command: by appending to a file in the
// command's memory. An entry outlives a crash as soon as it is written, and writing one wakes nobody.
namespace lanewise::runtime {

enum class EntryKind : std::uint8_t {
  kLaunch,       // text: a results::LaunchEncoder message
  kProgress,     // text: the running kernel; number: the share of it done
  kLaunchCount,  // number: how many have ended, reported or not
  kUnmatched,    // text: a kernel that --kernel-name left out
  kNote,         // text: a sentence for the report
  kCompiler,     // text: the version of nvcc that made a kernel
  kStop,         // text: why the runtime ended the program; number: the ExitStatus
};

struct JournalEntry {
  EntryKind kind = EntryKind::kNote;
  std::string_view text;
  double number = 0;
};

class JournalReader {
 public:
  JournalReader();

  // What the program's environment needs in order to find this journal and `settings`.
  std::vector<std::string> environment(const Settings& settings) const;
  void read_new_entries(const std::function<void(const JournalEntry&)>& receive);

 private:
  Descriptor file_;
  std::uint64_t offset_ = 0;
  std::string unread_;
};

class JournalWriter {
 public:
  // Throws where the process was not started by the command.
  JournalWriter();

  const Settings& settings() const { return settings_; }
  void append(const JournalEntry& entry) const;

 private:
  Descriptor file_;
  Settings settings_;
};

}  // namespace lanewise::runtime
