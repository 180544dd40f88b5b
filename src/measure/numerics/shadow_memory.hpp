#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "exec/observer.hpp"
#include "measure/numerics/steps.hpp"
#include "measure/numerics/written_memory.hpp"

namespace lanewise::measure {

// Saves what a global write is about to replace, and notes which stored word each of its words is.
void note_writers(WrittenMemory& global, const exec::Access& access, const FloatStep& step, std::uint16_t flags);

// Carries one block's error terms to memory and back.
class ShadowMemory {
 public:
  explicit ShadowMemory(WrittenMemory& global) : global_(global) {}

  // `errors` holds zeros, which stay where memory has no terms.
  void load(const exec::Access& access, exec::Lanes* errors);
  // A null `errors` stores exact values.
  void store(const exec::Access& access, const FloatStep& step, const exec::Lanes* errors);
  void add_singles(const exec::Access& access, const exec::Lanes& values, const exec::Lanes& errors);
  void forget_own() {
    shared_ = std::vector<std::byte>();
    local_ = std::vector<std::byte>();
  }
  // Call in block order.
  void finish();

 private:
  struct Addition {
    double* total;
    double value;
  };

  // Null where nothing was ever stored there, unless `grow` is set.
  std::byte* own_place(const exec::Access& access, std::uint32_t lane, bool grow);

  WrittenMemory& global_;
  std::vector<std::byte> shared_, local_;  // empty until they hold an error
  std::vector<Addition> additions_;
};

}  // namespace lanewise::measure
