#include "runtime/journal.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/error.hpp"
#include "base/process.hpp"

namespace lanewise::runtime {
namespace {

constexpr const char* kJournalVariable = "LANEWISE_JOURNAL";
constexpr const char* kSettingsVariable = "LANEWISE_SETTINGS";

struct EntryHeader {
  EntryKind kind;
  std::uint32_t text_bytes;
  double number;
};

std::string descriptors_of(int process) { return fmt::format("/proc/{}/fd/", process); }

}  // namespace

JournalReader::JournalReader() : file_(memory_file()) {}

std::vector<std::string> JournalReader::environment(const Settings& settings) const {
  return {fmt::format("{}={}{}", kJournalVariable, descriptors_of(getpid()), file_.get()),
          fmt::format("{}={}", kSettingsVariable, pack(settings))};
}

void JournalReader::read_new_entries(const std::function<void(const JournalEntry&)>& receive) {
  const std::string fresh = read_all(file_.get());
  offset_ += fresh.size();
  if (!fresh.empty())
    fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(offset_));
  unread_ += fresh;
  std::string_view rest = unread_;
  for (EntryHeader header; rest.size() >= sizeof header; rest.remove_prefix(sizeof header + header.text_bytes)) {
    std::memcpy(&header, rest.data(), sizeof header);
    if (rest.size() - sizeof header < header.text_bytes) break;
    receive({header.kind, rest.substr(sizeof header, header.text_bytes), header.number});
  }
  unread_.erase(0, unread_.size() - rest.size());
}

JournalWriter::JournalWriter() : settings_(unpack_settings(environment_variable(kSettingsVariable))) {
  const std::string path = environment_variable(kJournalVariable);
  file_ = Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (file_.get() < 0) throw bad_input("this program uses lanewise's CUDA runtime, so run it with 'lanewise profile'");
  // Otherwise a long kernel would run on after the command was killed.
  if (path.starts_with(descriptors_of(getppid()))) prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void JournalWriter::append(const JournalEntry& entry) const {
  const EntryHeader header{entry.kind, static_cast<std::uint32_t>(entry.text.size()), entry.number};
  // In one piece, so that the entries of several processes do not mix.
  std::string record(as_text(std::as_bytes(std::span(&header, 1))));
  if (!write_all(file_.get(), record.append(entry.text)))
    throw Error(ExitStatus::kFailed, fmt::format("cannot pass results to lanewise: {}", std::strerror(errno)));
}

}  // namespace lanewise::runtime
