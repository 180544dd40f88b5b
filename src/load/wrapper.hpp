#pragma once

#include <string>
#include <vector>

namespace lanewise::load {

// Code that needs a kernel generated around it.
struct Wrapping {
  std::vector<std::string> functions;       // __device__ functions: "f", "f<float>" or "f(float, int)"
  std::vector<std::string> instantiations;  // of kernel templates: "scale<float, 4>"
  std::vector<std::string> expressions;
  std::string type = "float";  // of an expression's variables

  bool empty() const { return functions.empty() && instantiations.empty() && expressions.empty(); }
};

// The file name that line information gives the generated code.
inline constexpr const char* kWrapperFile = "wrapper.cu";

struct Wrapper {
  std::string text;
  std::vector<std::string> kernels;  // their function names
};

// CUDA source that includes `source`, where there is one, and defines a kernel for each piece of code. Each thread
// reads its own element of every value, so the compiler can fold nothing away.
Wrapper write_wrapper(const std::string& source, const Wrapping& wrapping);

}  // namespace lanewise::load
