#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "exec/executor.hpp"
#include "results/launch.hpp"

namespace lanewise::session {

// Spares a launch that would only repeat its last run: the same code and arguments, the same bytes in all memory that
// it touches, and no allocation that it both reads and writes.
class LaunchReuse {
 public:
  // Device memory changes only by launches and where note_write says so. Where it may have, and for all other kinds of
  // memory, contents are compared by a 128-bit hash.
  explicit LaunchReuse(const exec::Memory& memory) : memory_(memory) {}

  struct Earlier {
    std::optional<results::Launch> report;  // none where it was not measured
  };

  // `key` holds all that settles a launch apart from memory.
  const Earlier* find(const std::string& key);
  // Call after each launch that ran. With no key, it is one that cannot be reused.
  void ran(const std::optional<std::string>& key, const std::vector<exec::MemoryUse>& uses,
           const std::optional<results::Launch>& report);
  void note_write(std::uint64_t address);
  void forget() { records_.clear(); }

 private:
  struct Seen {
    exec::Allocation allocation;
    std::uint64_t last_write = 0;
    std::string hash;
  };
  struct Record : Earlier {
    bool settled = false;  // memory is hashed only once a launch has come twice
    std::vector<Seen> memory;
    std::uint32_t misses = 0;
  };

  bool is_unchanged(Seen& seen);

  const exec::Memory& memory_;
  std::uint64_t writes_ = 0;
  std::map<std::uint64_t, std::uint64_t> last_writes_;  // by allocation, for those that a record has seen
  std::map<std::string, Record> records_;
};

}  // namespace lanewise::session
