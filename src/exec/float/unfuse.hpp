#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "exec/program.hpp"

namespace lanewise::exec {

// While it lives, the fused multiply-adds of these instructions round their products first.
class Unfusing {
 public:
  Unfusing(Program& program, std::span<const std::uint32_t> instructions);
  ~Unfusing();
  Unfusing(const Unfusing&) = delete;
  Unfusing& operator=(const Unfusing&) = delete;

 private:
  std::vector<std::pair<Op*, Handler>> replaced_;
};

}  // namespace lanewise::exec
