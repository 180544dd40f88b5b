#pragma once

#include <string>
#include <vector>

namespace lanewise::load {

// One of NVIDIA's programs: nvcc, ptxas or nvdisasm.
class CudaTool {
 public:
  // Throws, saying how to get it, where it is missing.
  explicit CudaTool(const std::string& name);

  // Changes whenever the tool does.
  std::string identity() const;

  // Its standard output. Throws its messages where it fails.
  std::string run(std::vector<std::string> arguments, std::vector<std::string> environment = {}) const;

 private:
  std::string path_;
};

}  // namespace lanewise::load
