#pragma once

#include <string>
#include <vector>

#include "base/dim3.hpp"
#include "session/analyze/index_use.hpp"

namespace lanewise::session {

struct BlockShape {
  Dim3 block;
  bool guessed = true;
  std::string reason;
  bool roomy_shared = false;  // with more dynamic shared memory than the code is seen to reach
  bool cooperative = false;
  bool small_numbers = false;  // for the integer parameters that bound no index
};

// The blocks that a kernel may have been written for, likeliest first.
std::vector<BlockShape> block_shapes(const Subject& subject, const IndexUse& use, const LaunchSettings& given);

}  // namespace lanewise::session
