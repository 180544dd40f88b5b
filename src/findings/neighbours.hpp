#pragma once

#include <cstdint>
#include <vector>

#include "findings/observation.hpp"

namespace lanewise::findings {

// The global accesses that take a fifth or more sectors beyond what they need.
Instructions wasteful_global_accesses(const Observation& seen);

// A request that the same warp made close to another.
struct Neighbour {
  std::uint32_t instruction = 0;
  const measure::Request* request = nullptr;
  std::int64_t distance = 0;  // in bytes, in the first lane that they share
  bool parallel = false;      // the same lanes, each at that distance
};

// Finds the sampled global requests that lie close to each other.
class Neighbourhood {
 public:
  explicit Neighbourhood(const Observation& seen);

  // Those of the same kind, less than `reach` bytes away. The request itself is among them.
  std::vector<Neighbour> around(const measure::Request& request, std::uint64_t reach) const;

 private:
  struct Entry {
    std::uint64_t address;
    std::uint32_t instruction;
    const measure::Request* request;
  };
  std::vector<Entry> entries_;  // by address
};

}  // namespace lanewise::findings
