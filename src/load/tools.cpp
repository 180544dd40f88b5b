#include "load/tools.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/error.hpp"
#include "base/process.hpp"
#include "load/cache.hpp"

namespace lanewise::load {

CudaTool::CudaTool(const std::string& name) {
  std::string variable = "LANEWISE_" + name;
  std::ranges::transform(variable, variable.begin(), [](unsigned char letter) { return std::toupper(letter); });
  path_ = environment_variable(variable.c_str());
  if (!path_.empty()) {
    if (file_stamp(path_).empty()) throw bad_input("{} names {}, which does not exist", variable, path_);
    return;
  }
  // ./run puts a tool beside the build folder only where the machine's own is missing or too old.
  const std::string folders =
      fmt::format("{}/../.tools/nvidia/cu13/bin:{}:{}/bin:/usr/local/cuda/bin", installation_root(),
                  environment_variable("PATH"), environment_variable("CUDA_HOME"));
  path_ = find_executable(name, folders).value_or("");
  if (path_.empty())
    throw bad_input(
        "{} is needed and was not found. Put it on PATH or name it in {}; it comes with the CUDA toolkit, "
        "and with 'pip install nvidia-cuda-{}'",
        name, variable, name == "ptxas" ? "nvcc" : name);
}

std::string CudaTool::identity() const { return path_ + ' ' + file_stamp(path_); }

std::string CudaTool::run(std::vector<std::string> arguments, std::vector<std::string> environment) const {
  arguments.insert(arguments.begin(), path_);
  environment.emplace_back("LD_PRELOAD");  // a profiled program's stand-in runtime is not for the tools
  return tool_output(std::move(arguments), std::move(environment));
}

}  // namespace lanewise::load
